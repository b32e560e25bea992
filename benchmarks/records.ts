// What the store costs: records at scale through the real jobs process, and the directory under a node's calls.
// Usage: npx tsx benchmarks/records.ts [records = 100000]
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallEvent } from '@trunkline/conversation';
import { buildRecord, Outbox, type OwnedCall, openDirectory, Records, recordsConfig } from '@trunkline/store';
import { Archive } from '../packages/store/src/archive/archive.ts';
import { recordEntry } from '../packages/store/src/archive/entry.ts';
import { startRedis, type TestRedis } from '../test/support/redis.ts';

const RECORDS = Number(process.argv[2] ?? 100_000);
const TURNS = 10;
const VOCABULARY = 20_000;
const CALLS = 400;
/** A talking call saves about 0.6 times a second. */
const SAVE_EVERY_MS = 4;
const HUNG_UP = { reason: 'caller_hung_up' } as const;

/** Word n is the nth most common, and as in speech its frequency is about 1/n. */
const word = (rank: number) =>
  ((rank * 7919 * 104_729) % 26 ** 5).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));
const sentence = (words: number) =>
  Array.from({ length: words }, () => word(Math.floor(VOCABULARY ** Math.random()))).join(' ');

const turn = (atMs: number): CallEvent[] => [
  { atMs, type: 'caller_said', text: sentence(8) },
  {
    atMs,
    type: 'turn',
    route: 'llm',
    timings: { llmFirstTokenMs: 200, ttsFirstAudioMs: 100, speechEndToAudioMs: 625 },
  },
  { atMs, type: 'agent_said', text: sentence(15), interrupted: false },
];

function newCall(): OwnedCall {
  const from = `+1${Math.floor(2e9 + Math.random() * 7e9)}`;
  const info = {
    id: randomUUID(),
    gateway: 'twilio',
    agent: 'default',
    from,
    to: '+15550100',
    parameters: {},
    startedAt: Date.now(),
  };
  return { info, epoch: 1, events: Array.from({ length: TURNS }, (_, i) => turn(i * 8_000)).flat() };
}

const newRecord = (endedAt = Date.now()) => buildRecord(newCall(), HUNG_UP, { node: 'bench', endedAt });
const report = (what: string, value: number, unit: string) =>
  console.log(`${what.padEnd(48)}${value.toFixed(2).padStart(9)} ${unit}`);
const cpuMs = (pid: number | undefined) => {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * 10;
};

async function median(what: string, work: () => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  for (let i = 0; i < 11; i++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  report(what, times.sort((a, b) => a - b)[5] ?? 0, 'ms');
}

async function withJobs(
  dataDir: string,
  redisUrl: string | undefined,
  work: (records: Records, pid?: number) => Promise<void>,
) {
  const jobs = fork(resolve(process.env.TRUNKLINE_DIST ?? 'dist', 'jobs.js'), { execArgv: [] });
  jobs.send({ settings: { dataDir, redisUrl, records: recordsConfig.parse({}), log: { level: 'warn' } } });
  const records = new Records();
  records.attach(jobs);
  await records.counts();
  await work(records, jobs.pid);
  jobs.kill();
  await once(jobs, 'exit');
}

async function measureQueries(dataDir: string): Promise<void> {
  const archive = new Archive(dataDir);
  for (let done = 0; done < RECORDS; done += 1_000) {
    archive.write(
      Array.from({ length: 1_000 }, (_, i) => recordEntry(newRecord(Date.now() - (RECORDS - done - i) * 1_000))),
    );
  }
  report('Disk a record', statSync(join(dataDir, 'records.db')).size / RECORDS / 1_000, 'kB');
  await withJobs(dataDir, undefined, async (records) => {
    const { items } = await records.list({});
    const cursor = String((Date.now() - RECORDS * 900) * 1_000);
    await median('Get one', () => records.get(items[0]?.id ?? ''));
    await median('Newest page', () => records.list({}));
    await median('A page nine tenths down', () => records.list({ cursor }));
    await median('Search: a rare word', () => records.list({ search: word(15_000) }));
    await median('Search: seven digits of a number', () => records.list({ search: items[0]?.from.slice(-7) }));
    await median('Search: the commonest word', () => records.list({ search: word(1) }));
    await median('Search: the three commonest words', () => records.list({ search: [1, 2, 3].map(word).join(' ') }));
    await median('Search: the commonest word, an absent agent', () => records.list({ search: word(1), agent: 'x' }));
    await median('Delete one', () => records.delete(items.pop()?.id ?? ''));
  });
}

async function measureJobsProcess(dataDir: string, redis: TestRedis): Promise<void> {
  await withJobs(dataDir, redis.url, async (records, pid) => {
    await sleep(2_000);
    const idleFrom = cpuMs(pid);
    await sleep(10_000);
    report('Jobs process on Redis, idle', (cpuMs(pid) - idleFrom) / 100, '% of a core');
    report('Its memory', Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1_000, 'MB');
    const memory = async () => Number(/used_memory:(\d+)/.exec(await redis.cli('info', 'memory'))?.[1]);
    const [busyFrom, memoryBefore] = [cpuMs(pid), await memory()];
    for (let i = 0; i < 500; i++) await Promise.all([new Outbox(dataDir).put(newRecord()), sleep(20)]);
    await records.list({});
    report('Its CPU a record, arriving one by one', (cpuMs(pid) - busyFrom) / 500, 'ms');
    report('Redis memory a record', ((await memory()) - memoryBefore) / 500 / 1_000, 'kB');
  });
}

/** The dispatcher's and Redis's shares of a core. Without Redis, the first is what this loop itself costs. */
async function driveDirectory(redis: TestRedis, redisUrl?: string): Promise<[number, number]> {
  const directory = await openDirectory({ nodeId: 'bench', redisUrl, log: console });
  const calls = Array.from({ length: CALLS }, () => ({ ...newCall(), events: turn(0), checkpoint: sentence(500) }));
  for (const call of calls) await directory.reclaim(call);
  const status = { id: 'bench', draining: false, calls: CALLS, freeSeats: 0 };
  const news = turn(0).slice(0, 1);
  let saves = 0;
  const timers = [
    setInterval(() => directory.announce(status), 1_000),
    setInterval(() => {
      const call = calls[saves++ % CALLS];
      if (call?.events.push(...news)) void directory.save(call);
    }, SAVE_EVERY_MS),
  ];
  await sleep(15_000);
  const redisPid = Number(/process_id:(\d+)/.exec(await redis.cli('info', 'server'))?.[1]);
  const [ownFrom, redisFrom, savesFrom] = [cpuMs(process.pid), cpuMs(redisPid), saves];
  await sleep(15_000);
  // Timers run a little late, so the time counts by the saves that were made.
  const percent = (ms: number) => (100 * ms) / ((saves - savesFrom) * SAVE_EVERY_MS);
  const shares: [number, number] = [percent(cpuMs(process.pid) - ownFrom), percent(cpuMs(redisPid) - redisFrom)];
  timers.forEach(clearInterval);
  await directory.close();
  return shares;
}

async function measureDirectory(redis: TestRedis): Promise<void> {
  const [alone] = await driveDirectory(redis);
  const [own, inRedis] = await driveDirectory(redis, redis.url);
  report(`Saving ${CALLS} calls, without Redis`, alone, '% of a core');
  report(`Saving ${CALLS} calls, with Redis`, own, '% of a core');
  report('Redis itself', inRedis, '% of a core');
}

const folder = mkdtempSync(join(tmpdir(), 'trunkline-bench-'));
const redis = await startRedis();
try {
  await measureDirectory(redis);
  await measureJobsProcess(join(folder, 'small'), redis);
  await measureQueries(join(folder, 'large'));
} finally {
  await redis.close();
  rmSync(folder, { recursive: true });
}
