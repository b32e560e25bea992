import { readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { sampleProcessTree } from '../../packages/simulator/src/load/process-tree.ts';
import { until } from '../../test/support/until.ts';

type Counts = Record<string, number>;

const RECOUNT_MS = 5000;
/** These are meant to outlast their calls. */
const KEPT = /heap|tombstones|records|jobs\}/;

/** Each process, with its part in the node. */
export async function processesOf({ cluster, pids }) {
  const roles = new Map([[cluster.pid, 'dispatcher']]);
  for (const { pid } of await cluster.get('/v1/workers')) roles.set(pid, 'worker');
  for (const { pid } of (await cluster.get('/v1/node')).spares) roles.set(pid, 'spare');
  // One that has just exited has neither name nor memory.
  const tree = (await sampleProcessTree(pids)).filter(({ memoryBytes }) => memoryBytes > 0);
  return tree.map((each) => ({ ...each, role: roles.get(each.pid) ?? each.name.replace(/\.js$|-server$/, '') }));
}

function descriptorsOf(pid: number): string[] {
  return readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return [];
    }
  });
}

function censusOf(pid: number, folder: string) {
  const file = join(folder, `census-${pid}.json`);
  rmSync(file, { force: true });
  process.kill(pid, 'SIGUSR2');
  return until(() => JSON.parse(readFileSync(file, 'utf8')));
}

async function kindsOfKeys(url: string): Promise<string[]> {
  const redis = new Redis(url);
  const kindOf = async (key: string) => {
    const [, , kind, part] = key.split(':');
    if (kind === 'call') return (await redis.hexists(key, 'ending')) ? 'tombstones' : 'live calls';
    return kind === '{shared}' ? part : kind;
  };
  try {
    return await Promise.all((await redis.keys('*')).map(kindOf));
  } finally {
    redis.disconnect();
  }
}

/** What the server holds. It pauses each process for a collection, so it is for a server with no calls. */
export async function takeStock(server): Promise<Counts> {
  const { cluster, redis } = server;
  const counts: Counts = {};
  const add = (name: string, count = 1) => {
    counts[name] = (counts[name] ?? 0) + count;
  };
  const { calls, seats, freeSeats } = await cluster.get('/v1/node');
  add('calls', calls);
  add('seats taken', seats - freeSeats);
  for (const { pid, role } of await processesOf(server)) {
    add('processes');
    if (pid === redis.pid) continue;
    for (const target of descriptorsOf(pid)) add(`${role}: ${target.startsWith('socket:') ? 'sockets' : 'other fds'}`);
    const { timers, heapBytes } = await censusOf(pid, cluster.folder);
    for (const ms of timers) add(`${role}: timers of ${ms > 100 ? `${ms} ms` : 'a tick'}`);
    add(`${role}: live heap, MB`, Math.round(heapBytes / 1e5) / 10);
  }
  for (const kind of await kindsOfKeys(redis.url)) add(`Redis keys: ${kind}`);
  return counts;
}

function excess(idle: Counts, now: Counts): string[] {
  return Object.keys(now).filter((name) => !KEPT.test(name) && now[name] > (idle[name] ?? 0));
}

/** Waits up to `patienceMs` for the server to hold no more than it did when `idle`, and compares the two. */
export async function describeLeftovers(server, idle: Counts, patienceMs: number): Promise<string> {
  const startedAt = performance.now();
  let now = await takeStock(server);
  while (excess(idle, now).length > 0 && performance.now() - startedAt < patienceMs) {
    await sleep(RECOUNT_MS);
    now = await takeStock(server);
  }
  const row = (...[name, ...cells]) => name.padEnd(36) + cells.map((cell) => String(cell).padStart(8)).join('');
  const names = Object.keys({ ...idle, ...now }).sort();
  const waited = `${Math.round((performance.now() - startedAt) / 1000)} s after the last call`;
  return [
    row('', 'idle', 'after'),
    ...names.map((name) => row(name, idle[name] ?? 0, now[name] ?? 0)),
    `Left over ${waited}: ${excess(idle, now).join('; ') || 'nothing'}`,
  ].join('\n');
}
