// Writes the package's declarations. Workspaces are not published, so imports of them become relative.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { root, run } from './run.js';

const typesDir = join(root, 'dist/types');
rmSync(typesDir, { recursive: true, force: true });
run('npx', ['tsc', '--project', 'tsconfig.types.json']);

for (const name of readdirSync(typesDir, { recursive: true }).filter((file) => file.endsWith('.d.ts'))) {
  const file = join(typesDir, name);
  const rewritten = readFileSync(file, 'utf8').replace(/(?<=['"])@trunkline\/[\w/-]+(?=['"])/g, (workspace) => {
    const source = relative(root, fileURLToPath(import.meta.resolve(workspace)));
    return `./${relative(dirname(name), source)}`;
  });
  writeFileSync(file, rewritten);
}
