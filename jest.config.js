const typescript = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
};

export default {
  testTimeout: 120_000,
  // Each concurrent system test runs a server of its own.
  maxConcurrency: 3,
  maxWorkers: 2,
  projects: [
    { ...typescript, displayName: 'unit', testMatch: ['<rootDir>/{apps,packages}/*/test/**/*.test.ts'] },
    // These run the built command, as users do.
    { ...typescript, displayName: 'system', testMatch: ['<rootDir>/test/*.test.ts'] },
    // `npm test` leaves these out: each needs something that a build machine lacks.
    { ...typescript, displayName: 'optional', testMatch: ['<rootDir>/test/optional/*.test.ts'] },
  ],
};
