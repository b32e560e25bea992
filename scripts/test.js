// Every check: lint, types, import direction, then the tests. Arguments go to Jest.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { installPrograms } from './programs.js';
import { root, succeeds } from './run.js';

const missing = installPrograms();
const skipNotes = missing.map(
  ({ debian, source, suites }) => `Skipped ${suites.join(', ')}: install ${source ?? debian}`,
);
if (missing.length > 0 && process.env.CI) {
  console.error(`CI may skip nothing.\n${skipNotes.join('\n')}\n0 passed, ${missing.length} failed`);
  process.exit(1);
}

const checked = succeeds(
  'npx',
  ['turbo', 'run', 'lint', 'typecheck', 'imports', '--continue', '--output-logs=errors-only'],
  {
    TURBO_TELEMETRY_DISABLED: '1',
  },
);
const download = (...names) => succeeds(process.execPath, ['dist/cli.js', 'models', 'download', ...names]);
const fetched = download() && download('smollm2-135m', 'minilm-multilingual');

const report = join(root, '.cache/jest.json');
mkdirSync(join(root, '.cache'), { recursive: true });
rmSync(report, { force: true });
const ignored = missing.flatMap(({ suites }) => suites).map((suite) => `--testPathIgnorePatterns=${suite}`);
const tested = succeeds('npm', [
  'run',
  '-s',
  'jest',
  '--',
  ...process.argv.slice(2),
  ...ignored,
  '--ignoreProjects=optional',
  '--json',
  `--outputFile=${report}`,
]);

const results = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')) : {};
const skippedInCi = process.env.CI ? results.numPendingTests : 0;
const failedTests = results.numFailedTests + results.numRuntimeErrorTestSuites + skippedInCi || 0;
const failed = Math.max(failedTests, tested ? 0 : 1) + [checked, fetched].filter((passed) => !passed).length;
console.log([...skipNotes, `${results.numPassedTests ?? 0} passed, ${failed} failed`].join('\n'));
process.exit(failed === 0 ? 0 : 1);
