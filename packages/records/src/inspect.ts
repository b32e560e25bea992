export { inspectDatabase } from './archive/integrity.ts';
export { diskSpace, testWrite } from './disk.ts';
export { problemWith } from './health.ts';
