const typescript = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^@evan/opus$': `${import.meta.dirname}/test/support/opus.js` },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
};

// Jest does not expand <rootDir> in a negated pattern.
const root = import.meta.dirname;
const system = (...names) => `${root}/test/{${names.join(',')}}.test.ts`;
const SYSTEM = '<rootDir>/test/*.test.ts';
/** Suites that keep a core busy, and whose outcome does not depend on their pace. */
const HEAVY = system(
  'docs',
  'examples',
  'getting-started',
  'inference-process',
  'korean',
  'llama-cpp',
  'local-*',
  'package',
  'planted-faults',
  'startup',
);
/** Suites that keep a core busy and hold calls in real time too. */
const ALONE = system(
  'browser-local',
  'browser-page',
  'browser-webrtc',
  'console',
  'first-intent',
  'gateway-contract',
  'replay',
  'scenarios',
  'sip-baresip',
  'sip-sipp',
  'sip-tls',
);
/** Minutes of `npm install`, which takes only the CPU that other suites leave. */
const INSTALL = `${root}/test/git-install.test.ts`;
/** Unit tests that hold calls on the real clock. */
const SIMULATOR = `${root}/packages/simulator/test/**/*.test.ts`;
/** Unit tests that hold no call, and mostly wait for Redis, a database or a retry. */
const STORES = `${root}/packages/{cluster,records,campaigns}/test/**/*.test.ts`;

const project = (displayName, ...testMatch) => ({ ...typescript, displayName, testMatch });

export default {
  testTimeout: 120_000,
  // Each concurrent system test runs a server of its own.
  maxConcurrency: 3,
  maxWorkers: 2,
  // scripts/test.js runs these in phases, so that no suite that keeps time shares the cores with a heavy one.
  projects: [
    project('unit', '<rootDir>/{apps,packages}/*/test/**/*.test.ts', `!${SIMULATOR}`, `!${STORES}`),
    project('heavy', HEAVY),
    project('timed', SYSTEM, SIMULATOR, `!${HEAVY}`, `!${ALONE}`, `!${INSTALL}`),
    project('alone', ALONE),
    project('stores', STORES),
    project('install', INSTALL),
    // `npm test` leaves these out: each needs something that a build machine lacks.
    project('optional', '<rootDir>/test/optional/*.test.ts'),
  ],
};
