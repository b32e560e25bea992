// Makes a fresh clone ready to run: its packages and the build.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './run.js';

const modifiedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  run('npm', ['ci', '--ignore-scripts']);
}
run('npx', ['turbo', 'run', 'build', '--output-logs=errors-only'], { TURBO_TELEMETRY_DISABLED: '1' });
