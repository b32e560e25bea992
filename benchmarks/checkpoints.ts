// What the checkpoints of a node's calls cost the dispatcher and Redis, early in the calls and with full histories.
// Run: npx tsx benchmarks/checkpoints.ts
import { setTimeout as sleep } from 'node:timers/promises';
import { openDirectory } from '@trunkline/cluster';
import { startRedis } from '../test/support/redis.ts';
import { cpuMs } from './store/figures.ts';
import { newCall, sentence, turn } from './store/made-up-calls.ts';
import { startTable } from './support/table.ts';

const CALLS = 400;
/** A talking call saves about once a second. */
const SAVES_PER_SECOND = CALLS;
const SAVES_AT_ONCE = 2;
const WARM_UP_MS = 5_000;
const MEASURE_MS = 10_000;

const redis = await startRedis();
const redisPid = Number(/process_id:(\d+)/.exec(await redis.cli('info', 'server'))?.[1]);

/** This process's and Redis's shares of a core. Without Redis, the first is what this loop itself costs. */
async function driveDirectory(checkpointBytes: number, redisUrl?: string): Promise<string[]> {
  const directory = await openDirectory({ nodeId: 'bench', redisUrl, log: console });
  const checkpoint = sentence(checkpointBytes / 4).slice(0, checkpointBytes);
  const calls = Array.from({ length: CALLS }, () => ({ ...newCall(), events: turn(0), checkpoint }));
  for (const call of calls) await directory.reclaim(call);
  const status = { id: 'bench', draining: false, calls: CALLS, freeSeats: 0 };
  const news = turn(0).slice(0, 1);
  let saves = 0;
  const saveSome = () => {
    for (let i = 0; i < SAVES_AT_ONCE; i++) {
      const call = calls[saves++ % CALLS];
      if (call?.events.push(...news)) void directory.save(call);
    }
  };
  const timers = [
    setInterval(() => directory.announce(status), 1_000),
    setInterval(saveSome, (1_000 * SAVES_AT_ONCE) / SAVES_PER_SECOND),
  ];
  await sleep(WARM_UP_MS);
  const [ownFrom, redisFrom, savesFrom] = [cpuMs(process.pid), cpuMs(redisPid), saves];
  await sleep(MEASURE_MS);
  // Timers run a little late, so the time counts by the saves that were made.
  const percent = (ms: number) => ((100 * ms) / ((1_000 * (saves - savesFrom)) / SAVES_PER_SECOND)).toFixed(1);
  const shares = [percent(cpuMs(process.pid) - ownFrom), percent(cpuMs(redisPid) - redisFrom)];
  timers.forEach(clearInterval);
  await directory.close();
  return shares;
}

try {
  const printRow = startTable(`Saving ${CALLS} calls`, 'Dispatcher, % of a core', 'Redis, % of a core');
  printRow('3 kB, without Redis', ...(await driveDirectory(3_000)));
  for (const bytes of [3_000, 24_000]) printRow(`${bytes / 1_000} kB`, ...(await driveDirectory(bytes, redis.url)));
} finally {
  await redis.close();
}
