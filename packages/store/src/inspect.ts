export { inspectDatabase } from './archive/integrity.ts';
export { diskSpace, testWrite } from './records/disk.ts';
export { problemWith } from './records/health.ts';
export { inspectRedis } from './redis/inspect.ts';
