const typescript = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
};

export default {
  testTimeout: 30_000,
  projects: [
    { ...typescript, displayName: 'unit', testMatch: ['<rootDir>/{apps,packages}/*/test/**/*.test.ts'] },
    // These run the built command, as users do.
    { ...typescript, displayName: 'system', testMatch: ['<rootDir>/test/**/*.test.ts'] },
  ],
};
