export { openDirectory } from './directory/open.ts';
export * from './directory.ts';
export { type RedisConfig, redisConfig } from './redis/config.ts';
