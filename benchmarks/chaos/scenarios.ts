import { setTimeout as sleep } from 'node:timers/promises';
import { STANDARD_TURN_MS, startSimulatedProviders } from '@trunkline/simulator';
import { isRunning, startCluster } from '../../test/support/cluster.ts';
import { freePort } from '../../test/support/ports.ts';
import { startReceiver } from '../../test/support/receiver.ts';
import { startTwoNodes } from '../../test/support/two-nodes.ts';
import { until } from '../../test/support/until.ts';
import { Crowd, tellingScript } from './crowd.ts';
import { addedSilenceMs, keptHistory, spread, usualResponseMs, wordsLost } from './evidence.ts';

const KILLS = 20;
/** At least a turn apart, so that a silence has one cause. Exactly a turn would meet each call at the same point. */
const killGapMs = () => STANDARD_TURN_MS * (1 + Math.random() / 3);
const RESTARTS = 10;
const REDIS_OUTAGE_MS = 30_000;
const SPIN_ON_SIGNAL = `process.on('SIGUSR2', () => { for (;;); }); export default (config) => config;`;

/** A server with a crowd on it, one whole turn in. */
async function talking(own, calls, start) {
  const providers = own(await startSimulatedProviders(tellingScript));
  const receiver = own(await startReceiver());
  const target = await start({
    agents: { default: providers.agent },
    records: receiver.config,
    log: { level: 'info' },
  });
  const crowd = own(new Crowd(target));
  await crowd.join(calls);
  await sleep(STANDARD_TURN_MS);
  /** Lets every call take another whole turn, hangs up, and waits for the records. */
  async function finish() {
    await sleep(2 * STANDARD_TURN_MS);
    await crowd.close();
    await until(() => receiver.records.length >= crowd.members.length, 60_000).catch(() => {});
    await sleep(2000);
    const { records } = receiver;
    const withHistory = new Set(records.filter(keptHistory).map(({ id }) => id));
    const total = `${crowd.dropped} dropped, ${crowd.refused} refused, ${crowd.unanswered} unanswered`;
    const kept = `${withHistory.size} of ${crowd.members.length} calls kept their history`;
    return { records, withHistory, summary: `${total}; ${kept}; ${records.length} records` };
  }
  return { target, crowd, finish };
}

const oneNode = (own, calls, options?) =>
  talking(own, calls, async (config) =>
    own(
      await startCluster({ ...config, workers: 2, port: await freePort(), admin: { port: await freePort() } }, options),
    ),
  );
const twoNodes = (own, calls) =>
  talking(own, calls, (config) => startTwoNodes(own, { ...config, maxCallsPerWorker: calls * 2 }));

async function busiestWorker(cluster) {
  const [worker] = (await cluster.get('/v1/workers')).sort((a, b) => b.calls - a.calls);
  const ids = (await cluster.get('/v1/calls')).filter((call) => call.worker === worker.id).map(({ id }) => id);
  return { ...worker, ids };
}

/** How long after `fault` each of the first node's calls is streaming again. */
async function timeResumes({ target, crowd }, fault): Promise<string> {
  const members = crowd.withIds(await target.callsOn(target.nodes[0]));
  const faultAtMs = performance.now();
  fault(target.nodes[0]);
  const delays = members.map(({ caller }) =>
    caller
      .until(() => caller.reconnects > 0 && caller.connected, { timeoutMs: 60_000 })
      .then(
        () => performance.now() - faultAtMs,
        () => Number.POSITIVE_INFINITY,
      ),
  );
  return `${members.length} calls resumed after ${spread(await Promise.all(delays))}`;
}

export const scenarios = {
  async 'worker-kill'(own, calls) {
    const { target, crowd, finish } = await oneNode(own, calls);
    const hits = [];
    for (let kill = 0; kill < KILLS; kill++) {
      const { pid, ids } = await busiestWorker(target);
      process.kill(pid, 'SIGKILL');
      hits.push(...crowd.withIds(ids).map((member) => ({ member, atMs: performance.now() })));
      await sleep(killGapMs());
    }
    const { withHistory, summary } = await finish();
    const wentOn = hits.filter(
      ({ member: { caller } }) => withHistory.has(caller.callId) && caller.ending.reason === 'caller_hung_up',
    );
    const usualMs = usualResponseMs(crowd);
    const added = hits.map(({ member, atMs }) => addedSilenceMs(member, atMs, usualMs));
    return `${wentOn.length} of ${hits.length} affected calls went on; added silence ${spread(added)}; ${summary}`;
  },

  async 'worker-hang'(own, calls) {
    const { target, finish } = await oneNode(own, calls, { code: SPIN_ON_SIGNAL });
    const { id, pid, ids } = await busiestWorker(target);
    const hungAtMs = performance.now();
    process.kill(pid, 'SIGUSR2');
    await until(() => !isRunning(pid));
    await until(async () =>
      (await target.get('/v1/calls')).every((call) => call.worker !== id && call.state === 'live'),
    );
    return `${ids.length} calls were adopted within ${Math.round(performance.now() - hungAtMs)} ms; ${(await finish()).summary}`;
  },

  async restart(own, calls) {
    const { target, crowd, finish } = await oneNode(own, calls);
    const durations = [];
    for (let restart = 0; restart < RESTARTS; restart++) {
      const [response] = await Promise.all([target.request('POST', '/v1/restart'), crowd.join(2, 3000)]);
      durations.push((await response.json()).durationMs);
    }
    const { records, summary } = await finish();
    const questionsOf = new Map(crowd.members.map(({ caller, turns }) => [caller.callId, turns.length]));
    const lost = records.reduce((sum, record) => sum + wordsLost(record, questionsOf.get(record.id)), 0);
    return `each took ${spread(durations)}; ${lost} words lost; ${summary}`;
  },

  async 'dispatcher-kill'(own, calls) {
    const { target, finish } = await oneNode(own, calls);
    const killedAtMs = performance.now();
    target.pids();
    target.process.kill('SIGKILL');
    await target.exited;
    await target.start();
    await until(async () => (await target.get('/v1/node')).calls === calls);
    return `the next was ready, and counted every call, after ${Math.round(performance.now() - killedAtMs)} ms; ${(await finish()).summary}`;
  },

  async 'node-kill'(own, calls) {
    const talk = await twoNodes(own, calls);
    return `${await timeResumes(talk, (node) => node.signalAll('SIGKILL'))}; ${(await talk.finish()).summary}`;
  },

  async 'node-freeze'(own, calls) {
    const talk = await twoNodes(own, calls);
    const [frozen] = talk.target.nodes;
    const resumes = await timeResumes(talk, (node) => node.signalAll('SIGSTOP'));
    frozen.signalAll('SIGCONT');
    await sleep(2000);
    const stillHeld = (await frozen.get('/v1/node')).calls;
    return `${resumes}; 2 s after waking it held ${stillHeld}; ${(await talk.finish()).summary}`;
  },

  async drain(own, calls) {
    const { target, finish } = await twoNodes(own, calls);
    const startedAtMs = performance.now();
    target.nodes[0].process.kill('SIGTERM');
    const code = await target.nodes[0].exited;
    return `exit code ${code} after ${Math.round(performance.now() - startedAtMs)} ms; ${(await finish()).summary}`;
  },

  async 'redis-outage'(own, calls) {
    const { target, crowd, finish } = await twoNodes(own, calls);
    const newCalls = Math.ceil(calls / 10);
    await target.redis.stop();
    await Promise.all([crowd.join(newCalls, REDIS_OUTAGE_MS / 2), sleep(REDIS_OUTAGE_MS / 2)]);
    await Promise.all([
      ...crowd.members.slice(0, newCalls).map(({ caller }) => caller.hangUp()),
      sleep(REDIS_OUTAGE_MS / 2),
    ]);
    await target.redis.start();
    return `${newCalls} calls began and ${newCalls} ended meanwhile; ${(await finish()).summary}`;
  },
};
