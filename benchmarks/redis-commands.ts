// What a node, a call and a turn ask of Redis, by Redis's own counters.
// Run: npm run build && npx tsx benchmarks/redis-commands.ts
import { setTimeout as sleep } from 'node:timers/promises';
import { type Caller, startSimulatedProviders } from '@trunkline/simulator';
import { startCluster } from '../test/support/cluster.ts';
import { startRedis } from '../test/support/redis.ts';
import { until } from '../test/support/until.ts';
import { startWebhookReceiver } from '../test/support/webhook-receiver.ts';
import { INSTRUCTIONS, standardSpeech } from './support/contender.ts';
import { startTable } from './support/table.ts';

const CALLS = 10;
const TURNS = 3;
/** Far enough apart that no two calls share a command. */
const APART_MS = 400;
const IDLE_MS = 15_000;
/** Redis counts the commands that scripts run, as well as those that clients send. */
const COUNTERS = {
  commands: /^cmdstat_(?!info:)[\w|]+:calls=(\d+)/gm,
  scripts: /^cmdstat_eval(?:sha)?:calls=(\d+)/gm,
  bytesIn: /^total_net_input_bytes:(\d+)/gm,
};

const redis = await startRedis();
const providers = await startSimulatedProviders();
const receiver = await startWebhookReceiver();
const cluster = await startCluster({
  redisUrl: redis.url,
  agents: { default: { instructions: INSTRUCTIONS, ...providers.agent } },
  limits: { agents: { default: CALLS } },
  records: { webhooks: [receiver.config] },
});

async function readCounters(): Promise<number[]> {
  const info = await redis.cli('info', 'everything');
  return Object.values(COUNTERS).map((pattern) =>
    [...info.matchAll(pattern)].reduce((sum, [, count]) => sum + Number(count), 0),
  );
}

/** How far each counter rose during `work`, and how long that took. */
async function count(work: () => Promise<unknown>) {
  const [before, startedAt] = [await readCounters(), performance.now()];
  await work();
  const rises = (await readCounters()).map((value, index) => value - (before[index] ?? 0));
  return { rises, seconds: (performance.now() - startedAt) / 1000 };
}

function oneByOne(action: (index: number) => Promise<unknown>): Promise<unknown> {
  return Promise.all(Array.from({ length: CALLS }, (_, index) => sleep(index * APART_MS).then(() => action(index))));
}

try {
  await cluster.untilSpare();
  const printRow = startTable('', 'Commands', 'Of those, scripts', 'Bytes sent to Redis');
  const idle = await count(() => sleep(IDLE_MS));
  const perSecond = idle.rises.map((rise) => rise / idle.seconds);
  printRow('An idle node, each second', ...perSecond.map((rate) => rate.toFixed(1)));

  const report = async (name: string, times: number, work: () => Promise<unknown>) => {
    const { rises, seconds } = await count(() => work().then(() => sleep(1000)));
    printRow(name, ...rises.map((rise, index) => ((rise - seconds * (perSecond[index] ?? 0)) / times).toFixed(1)));
  };
  const callers: Caller[] = [];
  await report('A call starts', CALLS, () => oneByOne(async () => callers.push(await cluster.dial())));
  await report('A turn', CALLS * TURNS, () =>
    oneByOne(async (index) => {
      for (let turn = 0; turn < TURNS; turn++) {
        await callers[index]?.say(standardSpeech());
        await callers[index]?.waitForReply({ quietMs: 500 });
      }
    }),
  );
  await report('A call ends: its record and one webhook', CALLS, async () => {
    await oneByOne(async (index) => callers[index]?.hangUp());
    await until(() => receiver.deliveries.length === CALLS);
  });
} finally {
  await cluster.close();
  receiver.close();
  await Promise.all([providers.close(), redis.close()]);
}
