import { backoffMs } from '@trunkline/core';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisConfig } from './config.ts';

export type RedisClient = Redis | Cluster;

export type ConnectionOptions = Pick<
  RedisOptions,
  'enableOfflineQueue' | 'autoResendUnfulfilledCommands' | 'maxRetriesPerRequest' | 'socketTimeout'
>;

const retryStrategy = (attempt: number): number =>
  backoffMs({ firstMs: 100, maxMs: 1_000, factor: 'linear' }, attempt - 1);

/** A client that reconnects for ever, and follows a failover. */
export function connect(config: RedisConfig, rules: ConnectionOptions): RedisClient {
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
      // TLS certificates name hosts, and the default look-up would replace each host name with an address.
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
