// What a node costs apart from talking: its start, its idle memory, setting calls up, and each command's start.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { percentiles, ServerMeter, startSimulatedProviders } from '@trunkline/simulator';
import { CLI, startCluster } from '../test/support/cluster.ts';
import { startRedis } from '../test/support/redis.ts';
import { withCleanUp } from '../test/support/rig.ts';
import { buildTrunkline } from './support/trunkline.ts';

const ROUNDS = 5;
const CALLS_A_SECOND = 100;
const CALLS = 1000;

async function medianMs(action: () => unknown): Promise<number> {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = performance.now();
    const result = await action();
    times.push(performance.now() - startedAt);
    await result?.close?.();
  }
  return Math.round(percentiles(times).p50);
}

async function timeGreeting(cluster): Promise<number> {
  const caller = await cluster.dial({ record: false });
  const { startMs } = await caller.waitForSound();
  await caller.hangUp();
  return startMs - caller.dialledMs;
}

buildTrunkline();
await withCleanUp(async (own) => {
  const providers = own(await startSimulatedProviders());
  const redis = own(await startRedis());
  const config = {
    redisUrl: redis.url,
    agents: { default: { ...providers.agent, greeting: 'Hello, how can I help?' } },
  };
  console.log(`Start to ready, one worker: ${await medianMs(() => startCluster(config))} ms`);

  const cluster = own(await startCluster(config));
  await cluster.untilSpare();
  await sleep(3000);
  const measure = await (await ServerMeter.attach({ pids: [cluster.pid] })).start();
  await sleep(3000);
  for (const { name, cores, memoryBytes } of (await measure(1)).processes) {
    console.log(`Idle ${name}: ${Math.round(memoryBytes / 1e6)} MB, ${(100 * cores).toFixed(1)}% of a core`);
  }

  // The first call makes the greeting's audio.
  await (await cluster.dial()).waitForReply();
  const setUps = Array.from({ length: CALLS }, (_, call) =>
    sleep((call * 1000) / CALLS_A_SECOND).then(() => timeGreeting(cluster)),
  );
  const { p50, p95 } = percentiles(await Promise.all(setUps));
  console.log(
    `Webhook to cached greeting, ${CALLS_A_SECOND} new calls a second: p50 ${p50.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms`,
  );

  for (const args of [['--help'], ['status'], ['schema'], ['models', 'list']]) {
    const ms = await medianMs(() => void execFileSync(process.execPath, [CLI, ...args], { cwd: cluster.folder }));
    console.log(`trunkline ${args.join(' ')}: ${ms} ms`);
  }
})();
