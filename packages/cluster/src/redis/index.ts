// This entry point loads ioredis, so import it only where Redis is configured.
export { finalEpochOf } from '../shared/call-store.ts';
export { connect, type RedisClient } from './connect.ts';
export { inspectRedis } from './inspect.ts';
export { keys } from './keys.ts';
export { LUA_NOW, type LuaScript, REPLICATION_LAG_MS, RedisLink } from './link.ts';
