import { setTimeout as sleep } from 'node:timers/promises';
import { STANDARD_TURN_MS } from '@trunkline/simulator';
import { isRunning } from '../../test/support/cluster.ts';
import { mountSmallDisk } from '../../test/support/small-disk.ts';
import { until } from '../../test/support/until.ts';
import { campaignScenarios } from './campaign.ts';
import { addedSilenceMs, spread, usualResponseMs, wordsLost } from './evidence.ts';
import { oneNode, twoNodes } from './talking.ts';

const KILLS = 20;
/** At least a turn apart, so that a silence has one cause. Exactly a turn would meet each call at the same point. */
const killGapMs = () => STANDARD_TURN_MS * (1 + Math.random() / 3);
const RESTARTS = 10;
const REDIS_OUTAGE_MS = 30_000;
const SPIN_ON_SIGNAL = `process.on('SIGUSR2', () => { for (;;); }); export default (config) => config;`;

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

const AS_IT_IS = 'export default (config) => config;';
const withRoute = (body) => `export default (config) => {
  config.agents.default.routes = { all: { when: () => true, run() { ${body} } } };
  return config;
};`;

/** Runs `trunkline restart`, with two more callers arriving as it goes. */
async function restartNow({ target, crowd }) {
  const startedAtMs = performance.now();
  const [{ code }] = await Promise.all([target.cli('restart'), crowd.join(2, 3000)]);
  return `exit code ${code} after ${((performance.now() - startedAtMs) / 1000).toFixed(1)} s`;
}

/** The worst delay or gap since `fromMs`, among the `calls` that were already talking then. */
function worstSilenceMs(crowd, calls: number, fromMs: number): number {
  const usualMs = usualResponseMs(crowd);
  const turns = crowd.members.slice(0, calls).flatMap(({ turns }) => turns.filter(({ toMs }) => toMs >= fromMs));
  return Math.round(Math.max(...turns.map((turn) => Math.max(turn.longestGapMs, turn.responseMs - usualMs))));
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

  async 'bad-deploy'(own, calls) {
    const talk = await oneNode(own, calls, { code: AS_IT_IS });
    const { target, config, providers, crowd } = talk;
    const wrongKey = (stage) => ({
      ...config,
      agents: { default: { ...providers.agent, [stage]: { ...providers.agent[stage], apiKey: 'mistyped' } } },
    });
    const deploys = {
      'wrong STT key': [wrongKey('stt'), AS_IT_IS],
      'wrong LLM key': [wrongKey('llm'), AS_IT_IS],
      'wrong TTS key': [wrongKey('tts'), AS_IT_IS],
      'agent function that throws': [config, 'export default (c) => ({ ...c, agents: { default: () => null.name } });'],
      'route that throws': [config, withRoute('throw new Error("A mistake");')],
      'route that exits': [config, withRoute('process.exit(1);')],
    };
    const fromMs = performance.now();
    const { generation } = await target.get('/v1/node');
    const results = [];
    for (const [name, [broken, code]] of Object.entries(deploys)) {
      target.rewrite(broken, code);
      results.push(`${name}: ${await restartNow(talk)}`);
    }
    const kept = (await target.get('/v1/node')).generation === generation;
    const { summary } = await talk.finish();
    const silence = `added silence ${worstSilenceMs(crowd, calls, fromMs)} ms at worst`;
    return `${results.join('; ')}; the old generation ${kept ? 'still serves' : 'was replaced'}; ${silence}; ${summary}`;
  },

  async 'rate-limit'(own, calls) {
    const talk = await oneNode(own, calls);
    const { providers, crowd } = talk;
    const fromMs = performance.now();
    providers.setLimits('stt', { sessionsPerSecond: 0 });
    const [closed] = await Promise.all([
      restartNow(talk),
      sleep(6000).then(() => providers.setLimits('stt', undefined)),
    ]);
    providers.setLimits('stt', { sessionsPerSecond: 10 });
    const slow = await restartNow(talk);
    const { summary } = await talk.finish();
    const silence = `added silence ${worstSilenceMs(crowd, calls, fromMs)} ms at worst`;
    const restarts = `no new STT session for 6 s: ${closed}; 10 a second: ${slow}`;
    return `${restarts}; STT refused ${providers.counters.stt.refused}; ${silence}; ${summary}`;
  },

  async 'rate-limit-kill'(own, calls) {
    const { target, providers, finish } = await oneNode(own, calls);
    const { pid, ids } = await busiestWorker(target);
    providers.setLimits('stt', { sessionsPerSecond: 10 });
    process.kill(pid, 'SIGKILL');
    await sleep(2 * STANDARD_TURN_MS);
    return `${ids.length} calls met a limit of 10 new STT sessions a second; ${(await finish()).summary}`;
  },

  async 'full-disk'(own, calls) {
    const disk = own(await mountSmallDisk(1024));
    const { target, crowd, finish } = await oneNode(own, calls, { folder: await disk.serverFolder(), recording: true });
    const readiness = async () => (await target.request('GET', '/readyz')).status;
    await sleep(STANDARD_TURN_MS);
    await disk.fill();
    const ending = crowd.members.slice(0, calls / 2);
    await Promise.all(ending.map(({ caller }) => caller.hangUp()));
    await sleep(STANDARD_TURN_MS);
    const whileFull = await readiness();
    await disk.free();
    const { summary } = await finish();
    const states = await Promise.all(crowd.members.map(({ caller }) => target.get(`/v1/calls/${caller.callId}`)));
    const stored = states.filter(({ state }) => state === 'ended').length;
    const ready = `/readyz was ${whileFull}, then ${await readiness()}`;
    return `${ending.length} calls ended on a full disk; ${ready}; ${summary} by webhook, and ${stored} in the database`;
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
    const members = talk.crowd.withIds(await talk.target.callsOn(frozen));
    const frozenAtMs = performance.now();
    const resumes = await timeResumes(talk, (node) => node.signalAll('SIGSTOP'));
    frozen.signalAll('SIGCONT');
    await sleep(2000);
    const stillHeld = (await frozen.get('/v1/node')).calls;
    const { summary } = await talk.finish();
    const waits = members.map(({ turns }) =>
      Math.max(
        ...turns.filter(({ toMs }) => toMs >= frozenAtMs).flatMap((turn) => [turn.firstSoundMs, turn.longestGapMs]),
      ),
    );
    return `${resumes}; their longest silence was ${spread(waits)}; 2 s after waking it held ${stillHeld}; ${summary}`;
  },

  async 'busy-restart'(own, calls) {
    const { target, crowd, finish } = await twoNodes(own, calls);
    const codes = await Promise.all(target.nodes.map(async (node) => (await node.cli('restart')).code));
    const { summary } = await finish();
    const cut = crowd.members.filter(({ caller }) => caller.reconnects > 0).length;
    const failedChecks = target.proxy.log.match(/ready\/node\d is DOWN/g)?.length ?? 0;
    return `exit codes ${codes.join(' and ')}; ${failedChecks} nodes taken for frozen, ${cut} streams cut; ${summary}`;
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

  ...campaignScenarios,
};
