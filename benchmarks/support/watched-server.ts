import { join } from 'node:path';
import { CLI, startCluster } from '../../test/support/cluster.ts';
import { ON_SERVER_CORE } from './cores.ts';
import { startCountedRedis } from './trunkline.ts';

/** A node and its Redis on the server's core, whose processes can be asked what they hold. */
export async function startWatchedServer(own, config: object, environment: readonly string[] = []) {
  const redis = own(await startCountedRedis());
  const hook = join(import.meta.dirname, 'census-hook.cjs');
  const command = [
    ...ON_SERVER_CORE,
    'env',
    ...environment,
    process.execPath,
    '--expose-internals',
    '--require',
    hook,
    CLI,
  ];
  const cluster = own(await startCluster({ redisUrl: redis.url, maxCallsPerWorker: 100_000, ...config }, { command }));
  process.on('exit', () => cluster.signalAll('SIGKILL'));
  await cluster.untilSpare();
  return { cluster, redis, pids: [cluster.pid, redis.pid], metricsUrl: `${cluster.adminUrl}/metrics` };
}
