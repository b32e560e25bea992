import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisConfig } from './config.ts';

export type RedisClient = Redis | Cluster;

export type ConnectionRules = Pick<
  RedisOptions,
  'enableOfflineQueue' | 'autoResendUnfulfilledCommands' | 'maxRetriesPerRequest' | 'socketTimeout'
>;

const retryStrategy = (attempt: number): number => Math.min(attempt * 100, 1_000);

/** A client that reconnects for ever, and follows a failover. */
export function connect(config: RedisConfig, rules: ConnectionRules): RedisClient {
  const options = {
    ...rules,
    protocol: 2,
    connectTimeout: 3_000,
    disconnectTimeout: 100,
    keepAlive: 5_000,
    // A master that has been demoted keeps its connections open.
    reconnectOnError: (error) => error.message.includes('READONLY'),
  } satisfies RedisOptions;
  if (typeof config === 'string') return new Redis(config, { ...options, retryStrategy });

  const { cluster, ...settings } = config;
  if (cluster) {
    return new Cluster(cluster, {
      enableOfflineQueue: rules.enableOfflineQueue ?? true,
      clusterRetryStrategy: retryStrategy,
      slotsRefreshInterval: 5_000,
      // Certificates name hosts, which the default would turn into addresses.
      dnsLookup: (host, done) => done(null, host),
      redisOptions: { ...options, ...settings },
    });
  }
  const sentinel = settings.sentinels && {
    failoverDetector: true,
    sentinelCommandTimeout: 1_000,
    sentinelRetryStrategy: retryStrategy,
    enableTLSForSentinelMode: settings.tls !== undefined,
    sentinelTLS: settings.tls,
  };
  return new Redis({ ...options, ...settings, ...sentinel, retryStrategy });
}
