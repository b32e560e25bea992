// Bundles the private workspaces into dist/. Third-party packages stay imports.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { buildBrowser } from './build-browser.js';

const root = resolve(import.meta.dirname, '..');
const outdir = resolve(root, process.env.TRUNKLINE_DIST ?? 'dist');
const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const entriesFolder = join(root, 'apps/cli/src/entries');
const processEntries = readdirSync(entriesFolder).map((file) => [basename(file, '.ts'), join(entriesFolder, file)]);

// Chunks are named by their content, so old ones would pile up.
rmSync(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { ...Object.fromEntries(processEntries), index: 'packages/sdk/src/index.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  sourcemap: 'linked',
  external: Object.keys({ ...dependencies, ...optionalDependencies }),
  logLevel: 'warning',
});

await buildBrowser(root, outdir);
