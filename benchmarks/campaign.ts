// How long a large campaign takes to load and to export, and how long the dispatcher keeps others waiting meanwhile.
// Run: npm run build && npx tsx benchmarks/campaign.ts [ROWS]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { percentiles, startSimulatedCarrier, startSimulatedProviders } from '@trunkline/simulator';
import { startCluster } from '../test/support/cluster.ts';
import { startRedis } from '../test/support/redis.ts';

const ROWS = Number(process.argv[2] ?? 100_000);
const ZONES = ['America/New_York', 'America/Chicago', 'America/Denver', 'America/Los_Angeles'];
const PROBE_MS = 10;

const redis = await startRedis();
const providers = await startSimulatedProviders();
const carrier = await startSimulatedCarrier({ callee: () => 'no_answer' });
const cluster = await startCluster({
  redisUrl: redis.url,
  gateways: { twilio: carrier.gateways.twilio },
  outbound: { allow: ['+1415*'], from: '+12025550199' },
  agents: { default: providers.agent },
});

async function measure(...args: string[]) {
  const startedAt = performance.now();
  const waits: number[] = [];
  let running = true;
  const command = cluster.cli('campaign', ...args).finally(() => {
    running = false;
  });
  while (running) {
    const askedAt = performance.now();
    await (await fetch(`${cluster.adminUrl}/healthz`)).text();
    waits.push(performance.now() - askedAt);
    await sleep(PROBE_MS);
  }
  const { code, stderr } = await command;
  if (code !== 0) throw new Error(stderr);
  return { seconds: Math.round((performance.now() - startedAt) / 100) / 10, healthzMs: percentiles(waits) };
}

try {
  const rows = Array.from(
    { length: ROWS },
    (_, row) => `+1 415 ${2_000_000 + row},Name ${row},${ZONES[row % ZONES.length]}`,
  );
  writeFileSync(join(cluster.folder, 'list.csv'), ['phone,name,timezone', ...rows].join('\n'));
  const load = await measure('start', 'list.csv', '--hours', '00:00-24:00');
  const results = await measure('results', 'list');
  console.log({ rows: (await cluster.get('/v1/campaigns/list')).rows, load, results });
} finally {
  await cluster.close();
  await Promise.all([carrier.close(), providers.close(), redis.close()]);
}
