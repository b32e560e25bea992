// What a turn's checkpoints cost the worker, the dispatcher and Redis, early in a call and with a long history.
// Run: npx tsx benchmarks/checkpoints.ts
import { setTimeout as sleep } from 'node:timers/promises';
import { openDirectory } from '@trunkline/cluster';
import { FakeCall } from '@trunkline/conversation/testing';
import type { Message, SessionSnapshot } from '@trunkline/core';
import { CheckpointEncoder, type CheckpointParts, Urgency } from '@trunkline/protocol';
import { STANDARD_TURN_MS } from '@trunkline/simulator';
import { History } from '../packages/conversation/src/session/history.ts';
import { CallProgress } from '../packages/worker/src/call-progress.ts';
import { startRedis } from '../test/support/redis.ts';
import { newCall, sentence, turn } from './store/made-up-calls.ts';
import { startTable } from './support/table.ts';

const MINUTES = [0, 5, 30];
const TURNS = 8;
const ROUNDS = 9;
const CALLS = 400;
/** A talking call saves about once a second, and a worker reports every tick. */
const TICK_MS = 20;
const SAVES_A_TICK = (CALLS * TICK_MS) / 1000;
const WARM_UP_MS = 2_000;
const MEASURE_MS = 5_000;

const question = () => `Is there a table for four ${sentence(5)}?`;
const answer = () =>
  `There is ${sentence(3)}. It is booked at seven ${sentence(3)}. Will that suit you ${sentence(2)}?`;

// A checkpoint begins by trimming the history, so its time is counted from there.
let checkpointBeganAt = 0;
const { trim } = History.prototype;
History.prototype.trim = function (maxCharacters) {
  checkpointBeganAt = performance.now();
  trim.call(this, maxCharacters);
};

/** A real session on a fake clock, whose checkpoints are encoded and reported as a worker does it. */
class ReportingCall extends FakeCall {
  readonly parts: CheckpointParts[] = [];
  readonly cost = { ms: 0, bytes: 0 };
  readonly #encoder = new CheckpointEncoder();
  readonly #progress = new CallProgress(newCall());

  override async checkpoint(snapshot: SessionSnapshot): Promise<boolean> {
    const parts = this.#encoder.encode({ gateway: null, snapshot });
    this.#progress.checkpoint(parts, Urgency.idle);
    this.cost.bytes += JSON.stringify(this.#progress.takeReport()).length;
    this.cost.ms += performance.now() - checkpointBeganAt;
    this.parts.push(parts);
    return true;
  }
}

async function talk(minutes: number): Promise<ReportingCall> {
  const history = Array.from({ length: (minutes * 60_000) / STANDARD_TURN_MS }).flatMap((): Message[] => [
    { role: 'user', content: question() },
    { role: 'assistant', content: answer() },
  ]);
  const call = new ReportingCall({ resume: { agent: 'default', history, state: {} }, answers: answer });
  // The first checkpoint after a move masks the whole history, which a call that stays does not repeat.
  await call.ask(question());
  Object.assign(call.cost, { ms: 0, bytes: 0 });
  for (let count = 0; count < TURNS; count++) await call.ask(question());
  return call;
}

const redis = await startRedis();

async function redisCpuMs(): Promise<number> {
  const seconds = [...(await redis.cli('info', 'cpu')).matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm)];
  return 1000 * seconds.reduce((sum, [, used]) => sum + Number(used), 0);
}

/** This process's and Redis's shares of a core, while every call saves these checkpoints over and over. */
async function driveDirectory(checkpoints: readonly CheckpointParts[]): Promise<string[]> {
  const directory = await openDirectory({ nodeId: 'bench', redisUrl: redis.url, log: console });
  const calls = Array.from({ length: CALLS }, () => ({ ...newCall(), events: turn(0) }));
  for (const call of calls) await directory.reclaim(call);
  const status = { id: 'bench', draining: false, calls: CALLS, freeSeats: 0 };
  const news = turn(0).slice(0, 1);
  let saves = 0;
  const saveSome = () => {
    for (let i = 0; i < SAVES_A_TICK; i++, saves++) {
      const call = calls[saves % CALLS];
      const parts = checkpoints[((saves % CALLS) + Math.floor(saves / CALLS)) % checkpoints.length];
      call.events.push(...news);
      const checkpointParts = parts.head ? parts : undefined;
      void directory.save({ ...call, checkpoint: parts.head + parts.tail, checkpointParts }, true);
    }
  };
  const timers = [setInterval(() => directory.announce(status), 1_000), setInterval(saveSome, TICK_MS)];
  await sleep(WARM_UP_MS);
  const [redisFrom, ownFrom, savesFrom] = [await redisCpuMs(), process.cpuUsage(), saves];
  await sleep(MEASURE_MS);
  timers.forEach(clearInterval);
  const { user, system } = process.cpuUsage(ownFrom);
  // Timers run a little late, so the time counts by the saves that were made.
  const percent = (ms: number) => ((100 * ms) / ((1_000 * (saves - savesFrom)) / CALLS)).toFixed(1);
  const shares = [percent((user + system) / 1000), percent((await redisCpuMs()) - redisFrom)];
  await directory.close();
  return shares;
}

try {
  const rounds: ReportingCall[][] = MINUTES.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [at, minutes] of MINUTES.entries()) rounds[at].push(await talk(minutes));
  // This run compiles the code, which would otherwise count against the first row.
  await driveDirectory(rounds[1][0].parts);
  const printRow = startTable(
    'Minutes into the call',
    'Worker, µs a turn',
    'Reported, kB a turn',
    `Dispatcher, % of a core for ${CALLS} calls`,
    'Redis, the same',
  );
  for (const [at, calls] of rounds.entries()) {
    const { cost, parts } = calls.sort((a, b) => a.cost.ms - b.cost.ms)[ROUNDS >> 1];
    const perTurn = [((1000 * cost.ms) / TURNS).toFixed(0), (cost.bytes / 1000 / TURNS).toFixed(1)];
    printRow(MINUTES[at], ...perTurn, ...(await driveDirectory(parts)));
  }
} finally {
  await redis.close();
}
