export { type DirectoryOptions, openDirectory } from './directory/open.ts';
export * from './directory.ts';
export type { Log } from './log.ts';
export { type RecordsConfig, recordsConfig } from './records/config.ts';
export { Outbox } from './records/outbox.ts';
export { Records } from './records/reader.ts';
export * from './records/record.ts';
export * from './records/service.ts';
export { type RedisConfig, redisConfig } from './redis/config.ts';
