export { inspectDatabase } from './database/integrity.ts';
export { diskSpace, testWrite } from './disk.ts';
export { problemWith } from './health.ts';
