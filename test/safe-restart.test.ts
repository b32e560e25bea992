import { isRunning, startCluster } from './support/cluster.ts';
import { ask, configFor, dial, spoken, startProviders, startRig, untilSaid, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

/** The failover limits decide how soon a refusal shows, so these tests keep their defaults. */
const DEFAULT_LIMITS = { failover: {} };
const KEYED = { apiKey: 'right-key' };
const AS_IT_IS = 'export default (config) => config';
const BROKEN_ROUTE = `export default (config) => {
  config.agents.default.routes = { all: { when: () => true, run() { throw new Error('the diary is undefined'); } } };
  return config;
}`;
const CRASHING_ROUTE = BROKEN_ROUTE.replace(/throw.*?;/, 'process.exit(1);');

const readCall = (cluster, caller) => cluster.get(`/v1/calls/${caller.callId}`);
const movesOf = ({ events }) => events.filter(({ type }) => type === 'moved').length;
const dialMany = (own, cluster, count) => Promise.all(Array.from({ length: count }, () => dial(own, cluster)));
const withWrongKey = (providers, stage) =>
  configFor(providers, { ...DEFAULT_LIMITS, agent: { [stage]: { ...providers.agent[stage], apiKey: 'mistyped' } } });

/** Each caller asks once more, and has heard nothing but answers, on the connection that it began with. */
async function expectUnharmed(cluster, callers) {
  await Promise.all(callers.map(ask));
  for (const caller of callers) {
    await until(async () => spoken(await readCall(cluster, caller), 'agent_said').includes('Certainly.'));
    const said = spoken(await readCall(cluster, caller), 'agent_said').join(' ');
    expect([said.includes('orry'), caller.connected, caller.reconnects]).toEqual([false, true, 0]);
  }
}

test.concurrent(
  'a mistyped key for any stage fails the restart before a call has moved',
  withCleanUp(async (own) => {
    const { cluster, providers } = await startRig(own, { script: KEYED, config: DEFAULT_LIMITS });
    const callers = await dialMany(own, cluster, 5);
    const { generation } = await cluster.get('/v1/node');
    for (const stage of ['stt', 'llm', 'tts']) {
      cluster.rewrite(withWrongKey(providers, stage));
      const { code, stderr } = await cluster.cli('restart');
      expect([code, stderr]).toEqual([1, expect.stringMatching(`${providers.agent[stage].provider}: the API key`)]);
    }
    expect(await cluster.get('/v1/node')).toMatchObject({ generation, ready: true });
    await until(async () => (await cluster.get('/v1/workers')).length === 1);
    await expectUnharmed(cluster, callers);
    for (const caller of callers) expect(movesOf(await readCall(cluster, caller))).toBe(0);
  }),
);

test.concurrent(
  "so does one in an agent function's provider, or a function that throws",
  withCleanUp(async (own) => {
    const asFunction = (body) =>
      `export default (config) => ({ ...config, agents: { default() { ${body}; return config.agents.default; } } })`;
    const { cluster, providers } = await startRig(own, { script: KEYED, config: DEFAULT_LIMITS, code: asFunction('') });
    const callers = await dialMany(own, cluster, 2);
    cluster.rewrite(withWrongKey(providers, 'llm'), asFunction(''));
    expect(await cluster.cli('restart')).toMatchObject({ code: 1, stderr: expect.stringContaining('the API key') });
    cluster.rewrite(configFor(providers, DEFAULT_LIMITS), asFunction('throw new Error("no such tenant")'));
    expect(await cluster.cli('restart')).toMatchObject({ code: 1, stderr: expect.stringContaining('no such tenant') });
    await expectUnharmed(cluster, callers);
  }),
);

test.concurrent.each([
  ['throws', BROKEN_ROUTE, /the diary is undefined/],
  ['ends its process', CRASHING_ROUTE, /died or hung/],
])('new code that %s on a turn meets only the first calls, which the old code then answers', (_name, code, cause) =>
  withCleanUp(async (own) => {
    const { cluster, providers } = await startRig(own, { config: DEFAULT_LIMITS, code: AS_IT_IS });
    const callers = await dialMany(own, cluster, 6);
    const [{ pid }] = await cluster.get('/v1/workers');
    cluster.rewrite(configFor(providers, DEFAULT_LIMITS), code);
    const restart = cluster.cli('restart');
    const canary = await until(async () => {
      const standby = (await cluster.get('/v1/workers')).find(({ state }) => state === 'standby');
      const call = (await cluster.get('/v1/calls')).find(({ worker }) => standby && worker === standby.id);
      return callers.find(({ callId }) => callId === call?.id);
    }, 30_000);
    await ask(canary);
    await untilSaid(cluster, canary, 'Certainly.');
    expect(await restart).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    await until(async () => (await cluster.get('/v1/workers')).length === 1);
    expect(await cluster.get('/v1/workers')).toMatchObject([{ pid, state: 'ready', calls: 6 }]);
    await expectUnharmed(cluster, callers);
    const records = await Promise.all(callers.map((caller) => readCall(cluster, caller)));
    expect(records.filter(movesOf).length).toBeLessThanOrEqual(3);
  })(),
);

test.concurrent.each([
  ['fails', BROKEN_ROUTE, 'the diary is undefined'],
  ['crashes its worker', CRASHING_ROUTE, 'died or hung'],
])(
  'a call that %s after a quiet restart is served by the previous code, until a restart mends it',
  (_name, code, cause) =>
    withCleanUp(async (own) => {
      const { cluster, providers } = await startRig(own, { config: DEFAULT_LIMITS, code: AS_IT_IS });
      const [{ pid }] = await cluster.get('/v1/workers');
      cluster.rewrite(configFor(providers, DEFAULT_LIMITS), code);
      // The first of the two is never tried, so it must not become the fallback.
      for (const _restart of [1, 2]) expect((await cluster.cli('restart')).code).toBe(0);
      await until(() => !isRunning(pid));
      const callers = await dialMany(own, cluster, 1);
      await expectUnharmed(cluster, callers);
      expect((await cluster.cli('status')).stdout).toContain(cause);

      cluster.rewrite(configFor(providers, DEFAULT_LIMITS), AS_IT_IS);
      expect((await cluster.cli('restart')).code).toBe(0);
      await until(async () => (await cluster.get('/v1/workers')).length === 1);
      expect((await cluster.cli('status')).stdout).not.toContain(cause);
      await expectUnharmed(cluster, callers);
    })(),
);

test.concurrent(
  'calls wait on their old worker while STT refuses new sessions, and then moves on the session opened for it',
  withCleanUp(async (own) => {
    const { cluster, providers } = await startRig(own, { config: DEFAULT_LIMITS });
    const callers = await dialMany(own, cluster, 8);
    const { stt } = providers.counters;
    await until(() => stt.open === 8);
    providers.setLimits('stt', { sessionsPerSecond: 0 });
    const restart = cluster.cli('restart', '--json');
    await until(() => stt.refused >= 4, 30_000);
    await expectUnharmed(cluster, callers);
    for (const caller of callers) expect(movesOf(await readCall(cluster, caller))).toBe(0);

    providers.setLimits('stt', { sessionsPerSecond: 3 });
    expect(JSON.parse((await restart).stdout)).toMatchObject({ movedCalls: 8 });
    await expectUnharmed(cluster, callers);
    await until(() => stt.open === 8);
    // Up to three more were held ready for the return of the first calls to move.
    expect(stt.connections - stt.refused).toBeLessThanOrEqual(2 * 8 + 3);
  }),
);

test.concurrent(
  'a restart that would leave a stage only a provider that is switched off is refused',
  withCleanUp(async (own) => {
    const { cluster, providers } = await startRig(own);
    const stt = [providers.agent.stt, { ...providers.agent.stt, name: 'backup' }];
    cluster.rewrite(configFor(providers, { agent: { stt } }));
    expect((await cluster.cli('restart')).code).toBe(0);
    await cluster.request('PUT', '/v1/providers/deepgram', { enabled: false });
    const caller = await dial(own, cluster);
    cluster.rewrite(configFor(providers));
    const { code, stderr } = await cluster.cli('restart');
    expect([code, stderr]).toEqual([1, expect.stringContaining('no stt provider, since deepgram is switched off')]);
    await expectUnharmed(cluster, [caller]);
  }),
);

test.concurrent(
  'speech-to-speech calls keep their sessions while the service refuses new ones',
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const agent = { sts: providers.configs.sts['openai-realtime'] };
    const cluster = own(await startCluster(configFor(providers, { ...DEFAULT_LIMITS, agent })));
    const callers = await dialMany(own, cluster, 2);
    await until(() => providers.counters.sts.open === 2);
    providers.setFault('sts', { kind: 'status', status: 429 });
    const restart = cluster.cli('restart');
    await until(() => providers.counters.sts.refused >= 3, 30_000);
    for (const caller of callers) expect(movesOf(await readCall(cluster, caller))).toBe(0);
    providers.setFault('sts', undefined);
    expect((await restart).code).toBe(0);
    await expectUnharmed(cluster, callers);
  }),
);
