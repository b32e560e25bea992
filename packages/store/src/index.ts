export { type DirectoryOptions, openDirectory } from './directory/open.ts';
export * from './directory.ts';
export type { Log } from './log.ts';
export { type RedisConfig, redisConfig } from './redis/config.ts';
