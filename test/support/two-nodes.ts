import { join } from 'node:path';
import { dialTwilio } from '@trunkline/simulator';
import { AUTH_TOKEN, CLI, startCluster } from './cluster.ts';
import { startPostgres } from './postgres.ts';
import { startProxy } from './proxy.ts';
import { startRedis } from './redis.ts';
import { until } from './until.ts';

/**
 * Two nodes on one Redis and one PostgreSQL, behind the shipped proxy. `own` is given all that must be closed. With
 * `release`, a built checkout of the first release, each node runs that until its `upgrade`.
 */
export async function startTwoNodes(own, config, { release = undefined, shippedTimeout = false } = {}) {
  const redis = own(await startRedis());
  const postgres = own(await startPostgres());
  const proxy = own(await startProxy({ shippedTimeout }));
  const nodes = [];
  const configs = proxy.nodes.map((addresses) => ({ ...config, ...addresses, redisUrl: redis.url }));
  const commands = configs.map(() => [process.execPath, release ? join(release, 'dist/cli.js') : CLI]);
  for (const [index, command] of commands.entries())
    nodes.push(
      own(await startCluster({ ...configs[index], databaseUrl: release ? undefined : postgres.url }, { command })),
    );
  await proxy.untilReady();
  for (const node of nodes)
    await until(async () => (await node.get('/v1/nodes')).filter((peer) => peer.freeSeats > 0).length === 2);

  const callsOn = async (node) => {
    const { id } = await node.get('/v1/node');
    return (await node.get('/v1/calls')).filter((call) => call.node === id).map((call) => call.id);
  };
  return {
    proxy,
    redis,
    postgres,
    nodes,
    callsOn,
    async upgrade(node) {
      const index = nodes.indexOf(node);
      node.process.kill('SIGTERM');
      await node.exited;
      commands[index][1] = CLI;
      node.rewrite({ ...configs[index], databaseUrl: postgres.url });
      await node.start();
    },
    dial: (options) => dialTwilio(`${proxy.url}/twilio/answer`, { authToken: AUTH_TOKEN, ...options }),
    /** The node that has the call, then the other. */
    ownerFirst: async ({ callId }) => ((await callsOn(nodes[0])).includes(callId) ? nodes : nodes.toReversed()),
  };
}
