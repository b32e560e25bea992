import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const DECLARATION =
  /^export (?:declare |abstract |async )*(?:class|interface|type|enum|function\*?|const|let) ([\w$]+)/gm;

function sourceFiles() {
  const folders = ['apps', 'packages'].flatMap((group) =>
    readdirSync(join(ROOT, group)).map((workspace) => join(group, workspace, 'src')),
  );
  return folders
    .filter((folder) => existsSync(join(ROOT, folder)))
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /\.tsx?$/.test(file));
}

// A search for a name should find one thing. A type and a value in one file may share their name.
test('no name is exported by two source files', () => {
  const filesByName = new Map();
  for (const file of sourceFiles()) {
    for (const [, name] of readFileSync(join(ROOT, file), 'utf8').matchAll(DECLARATION))
      filesByName.set(name, (filesByName.get(name) ?? new Set()).add(file));
  }
  expect(filesByName.get('defineConfig')).toEqual(new Set(['packages/sdk/src/index.ts']));
  const repeated = [...filesByName].filter(([, files]) => files.size > 1);
  expect(repeated.map(([name, files]) => `${name}: ${[...files].join(', ')}`)).toEqual([]);
});
