// Every check: lint, types, import direction and cycles, then the tests. Arguments go to Jest.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { installPrograms } from './programs.js';
import { root, succeeds, succeedsLater } from './run.js';

/** Each phase lists the runs of Jest that it makes side by side. */
const PHASES = [
  [{ projects: ['unit', 'heavy'], workers: 2 }],
  [{ projects: ['timed'], workers: 2 }],
  [
    { projects: ['alone'], workers: 1 },
    { projects: ['stores', 'install'], workers: 1 },
  ],
];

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

const ignored = missing.flatMap(({ suites }) => suites).map((suite) => `--testPathIgnorePatterns=${suite}`);

/** Runs some of the projects in jest.config.js, and counts their tests. */
async function runJest({ projects, workers }, index) {
  const report = join(root, `.cache/jest-${projects[0]}.json`);
  mkdirSync(join(root, '.cache'), { recursive: true });
  rmSync(report, { force: true });
  const args = [
    'run',
    '-s',
    'jest',
    '--',
    ...process.argv.slice(2),
    ...ignored,
    ...projects.map((project) => `--selectProjects=${project}`),
    `--maxWorkers=${workers}`,
    // A worker that has grown is replaced before its pauses for garbage can stall a later suite's calls.
    '--workerIdleMemoryLimit=300MB',
    '--passWithNoTests',
    '--json',
    `--outputFile=${report}`,
  ];
  const tested = await succeedsLater('npm', args, { JEST_RUN_INDEX: String(index) });
  const results = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')) : {};
  const skippedInCi = process.env.CI ? results.numPendingTests : 0;
  const failed = results.numFailedTests + results.numRuntimeErrorTestSuites + skippedInCi || 0;
  return { passed: results.numPassedTests ?? 0, failed: Math.max(failed, tested ? 0 : 1) };
}

const runs = [];
for (const phase of PHASES) runs.push(...(await Promise.all(phase.map(runJest))));
const total = (outcome) => runs.reduce((sum, run) => sum + run[outcome], 0);
const anyRan = total('passed') + total('failed') > 0;
const failed = total('failed') + [checked, fetched, anyRan].filter((passed) => !passed).length;
console.log([...skipNotes, `${total('passed')} passed, ${failed} failed`].join('\n'));
process.exit(failed === 0 ? 0 : 1);
