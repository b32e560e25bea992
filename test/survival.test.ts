import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { syntheticSpeech } from '@trunkline/simulator';
import { WebSocketServer } from 'ws';
import { LTS_NODE } from '../scripts/programs.js';
import { CLI, isRunning } from './support/cluster.ts';
import { ask, configFor, dial, lastHistory, spoken, startRig, untilSaid, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

async function killWorker(cluster) {
  await cluster.untilSpare();
  const [{ pid }] = await cluster.get('/v1/workers');
  process.kill(pid, 'SIGKILL');
  await until(async () => (await cluster.get('/v1/workers')).every((worker) => worker.pid !== pid));
}

const moves = ({ events }) => events.filter(({ type }) => type === 'moved').map(({ cause }) => cause);
const readCall = (cluster, caller) => cluster.get(`/v1/calls/${caller.callId}`);

/** The model calls `act` for every question, and says "Done." once it has a result. */
const actingScript = {
  reply: ({ messages }) =>
    messages.at(-1).role === 'tool' ? 'Done.' : { toolCalls: [{ name: 'act', arguments: '{}' }] },
};
const withTool = (body) => `
  import { appendFileSync } from 'node:fs';
  const act = { description: 'Acts', async run(_input, { call }) { ${body} } };
  export default (config) => ({ ...config, agents: { default: { ...config.agents.default, tools: { act } } } });`;

// Socket hand-off rests on private Node calls, so it is pinned on each supported release.
test.concurrent.each([
  ['this Node', process.execPath],
  ['the current LTS', LTS_NODE],
])('on %s, calls outlive a killed worker and a restart on the same socket, with their history', (_name, node) =>
  withCleanUp(async (own) => {
    const script = { transcript: () => 'A question.' };
    const { cluster, providers } = await startRig(own, { script, command: [node, CLI] });
    const callers = [await dial(own, cluster), await dial(own, cluster, { splitFrames: true })];
    async function askAll(times) {
      await Promise.all(callers.map(ask));
      for (const caller of callers) await untilSaid(cluster, caller, 'Certainly.', times);
    }
    await askAll(1);
    await cluster.untilMetric('trunkline_route_seconds_count', 2);
    await killWorker(cluster);
    await askAll(2);

    cluster.rewrite(configFor(providers, { agent: { instructions: 'The new prompt.' } }));
    expect(JSON.parse((await cluster.cli('restart', '--json')).stdout)).toMatchObject({ movedCalls: 2 });
    for (const caller of callers) {
      await ask(caller);
      expect(providers.chats.at(-1).messages[0].content).toContain('The new prompt.');
      expect(lastHistory(providers)).toEqual(['A question.', 'Certainly.', 'A question.', 'Certainly.', 'A question.']);
      expect([caller.reconnects, moves(await readCall(cluster, caller))]).toEqual([0, ['crash', 'restart']]);
    }
    await cluster.untilMetric('trunkline_route_seconds_count', 6);
  })(),
);

test.concurrent(
  'the audio that piles up in a slow recovery is not taken for a flood',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    await cluster.untilSpare();
    const caller = await dial(own, cluster);
    const { startMs } = await ask(caller);
    const [{ pid }] = await cluster.get('/v1/workers');
    cluster.process.kill('SIGSTOP');
    process.kill(pid, 'SIGKILL');
    await caller
      .until((nowMs) => nowMs > startMs + 20_000, { timeoutMs: 30_000 })
      .finally(() => cluster.process.kill('SIGCONT'));
    await ask(caller);
    expect([caller.connected, caller.reconnects]).toEqual([true, 0]);
  }),
);

test.concurrent(
  'a reply cut by a crash goes on from the last sentence heard',
  withCleanUp(async (own) => {
    const sentences = [
      'Here is the first.',
      'Then comes the second, at some length.',
      'The third takes its time as well, and ends it.',
    ];
    const said = [];
    const { cluster } = await startRig(own, {
      script: { reply: () => sentences.join(' '), onSpeak: (text) => said.push(text) },
    });
    await cluster.untilSpare();
    const caller = await dial(own, cluster);
    await caller.say(syntheticSpeech(600));
    // The first sound of a late reply is an acknowledgement.
    await until(() => said.some((text) => text.includes('the first')));
    const startMs = Math.max(performance.now(), (await caller.waitForSound()).startMs);
    await caller.until((nowMs) => nowMs > startMs + 2500);
    await killWorker(cluster);
    await until(async () =>
      spoken(await readCall(cluster, caller), 'agent_said')
        .join(' ')
        .includes('ends it'),
    );
    expect(said.filter((text) => text.includes('the first'))).toHaveLength(1);
    expect(spoken(await readCall(cluster, caller), 'agent_said').join(' ')).toBe(sentences.join(' '));
  }),
);

test.concurrent(
  'a tool that blocks its worker is not run again; the model is told so, and call.state is kept',
  withCleanUp(async (own) => {
    const code = withTool(`
      call.state.runs = (call.state.runs ?? 0) + 1;
      appendFileSync('runs', String(call.state.runs));
      while (process.getBuiltinModule('fs').readFileSync('runs', 'utf8') === '12');
      return 'ok';`);
    const { cluster, providers } = await startRig(own, { script: actingScript, code });
    await cluster.untilSpare();
    const caller = await dial(own, cluster);
    await ask(caller);
    await untilSaid(cluster, caller, 'Done.');
    await ask(caller);
    await until(() => /unknown/i.test(lastHistory(providers).at(-1)));
    expect(readFileSync(join(cluster.folder, 'runs'), 'utf8')).toBe('12');
    await untilSaid(cluster, caller, 'Done.', 2);
    await ask(caller);
    expect(readFileSync(join(cluster.folder, 'runs'), 'utf8')).toBe('122');
    expect(caller.reconnects).toBe(0);
  }),
);

test.concurrent(
  'a call that crashes every worker is ended, and its neighbours are kept',
  withCleanUp(async (own) => {
    const code = `export default (config) => ({ ...config, agents: { ...config.agents, poison() {
      setTimeout(() => process.exit(1), 1500);
      return 'default';
    } } })`;
    const { cluster } = await startRig(own, { code });
    const neighbours = [await dial(own, cluster), await dial(own, cluster)];
    const poison = await dial(own, cluster, { agent: 'poison' });
    expect(await poison.ended).toEqual({ reason: 'hung_up' });
    expect((await cluster.record(poison.callId)).endReason).toBe('crashed_worker');
    await Promise.all(neighbours.map(ask));
  }),
);

test.concurrent(
  'the end hook runs once for each call, and for a lost one has its history and state',
  withCleanUp(async (own) => {
    const code = `import { appendFileSync } from 'node:fs';
    export default (config) => {
      config.agents.default.hooks = {
        onStart: (call) => { call.state.guest = 'Ada'; },
        onEnd: ({ reason, history }, { state }) =>
          appendFileSync('ended', [reason, state.guest, history.at(-1).content].join(' ') + '\\n'),
      };
      return config;
    }`;
    const { cluster } = await startRig(own, { code });
    const [leaving, lost] = [await dial(own, cluster), await dial(own, cluster)];
    await Promise.all(
      [leaving, lost].map((caller) => ask(caller).then(() => untilSaid(cluster, caller, 'Certainly.'))),
    );
    await leaving.hangUp();
    // A close frame that is no goodbye, from a gateway that then does not come back.
    lost.sendBytes(Uint8Array.of(0x88, 0x82, 0, 0, 0, 0, 0x03, 0xf3));
    await lost.hangUp();
    await until(async () => (await cluster.get('/v1/calls')).length === 0, 30_000);
    cluster.process.kill('SIGTERM');
    await cluster.exited;
    expect(readFileSync(join(cluster.folder, 'ended'), 'utf8')).toBe(
      'caller_hung_up Ada Certainly.\nconnection_lost Ada Certainly.\n',
    );
  }),
);

test.concurrent(
  'a restart that cannot work says why and changes nothing, and a crash never deploys the broken file',
  withCleanUp(async (own) => {
    const identity = 'export default (config) => config';
    const { cluster, providers } = await startRig(own, { code: identity });
    const caller = await dial(own, cluster);
    const before = await cluster.get('/v1/workers');
    const failingProvider = `export default (config) => ({ ...config, agents: { default: { ...config.agents.default,
      llm: { name: 'own', local: true, complete() {}, async prepare() { throw new Error('the model is offline'); } } } } })`;
    for (const [config, code, reason] of [
      [{ dataDir: 'elsewhere' }, identity, /cannot change dataDir/],
      [{}, failingProvider, /the model is offline/],
      [{}, 'export default (', /agent\.ts:1/],
    ]) {
      cluster.rewrite(configFor(providers, config), code);
      expect(await cluster.cli('restart')).toMatchObject({ code: 1, stderr: expect.stringMatching(reason) });
    }
    expect(await cluster.get('/v1/workers')).toMatchObject([{ pid: before[0].pid, state: 'ready', calls: 1 }]);
    await killWorker(cluster);
    await killWorker(cluster);
    expect((await ask(caller)).durationMs).toBeGreaterThan(0);
  }),
);

test.concurrent(
  'a worker past its memory limit is replaced, and its calls moved',
  withCleanUp(async (own) => {
    // All of it at once could block the worker for long enough to count as a hang.
    const code = withTool(`
      globalThis.leak = [];
      while (leak.push(Buffer.alloc(10e6, 1)) < 30) await new Promise(setImmediate);
      return 'ok';`);
    const { cluster } = await startRig(own, { script: actingScript, code, config: { maxWorkerMemoryMb: 300 } });
    const caller = await dial(own, cluster);
    const [{ pid }] = await cluster.get('/v1/workers');
    await ask(caller);
    await until(() => !isRunning(pid), 40_000);
    await until(async () => moves(await readCall(cluster, caller)).includes('restart'));
    expect([caller.connected, caller.reconnects]).toEqual([true, 0]);
  }),
);

test.concurrent(
  'calls outlive the dispatcher; the next one counts them, records them and can end them',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { script: actingScript, code: withTool('return "ok";') });
    const [early, late] = [await dial(own, cluster), await dial(own, cluster)];
    await ask(early);
    await untilSaid(cluster, early, 'Done.');
    const [{ pid }] = await cluster.get('/v1/workers');
    cluster.pids();
    cluster.process.kill('SIGKILL');
    await ask(late);
    await early.hangUp();

    await cluster.start();
    await until(async () => (await cluster.get('/v1/calls')).length === 1);
    expect(await cluster.get('/v1/workers')).toContainEqual(
      expect.objectContaining({ pid, state: 'inherited', calls: 1 }),
    );
    expect(spoken(await cluster.record(early.callId), 'agent_said')).toContain('Done.');
    await cluster.request('DELETE', `/v1/calls/${late.callId}`);
    expect(spoken(await cluster.record(late.callId), 'agent_said')).toContain('Done.');
    await until(() => !isRunning(pid));
  }),
);

test.concurrent.each(['handshake', 'report'])(
  'a worker whose %s the next dispatcher refuses stops asking, and exits with its last call',
  (what) =>
    withCleanUp(async (own) => {
      const { cluster } = await startRig(own);
      const caller = await dial(own, cluster);
      await ask(caller);
      await cluster.untilSpare();
      const [{ pid }] = await cluster.get('/v1/workers');
      cluster.pids();
      cluster.process.kill('SIGKILL');
      await until(() => cluster.pids().join() === String(pid), 30_000);

      let attempts = 0;
      const verifyClient = () => ++attempts && what === 'report';
      const refuser = own(new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient }));
      refuser.on('connection', (link) => link.once('message', () => link.terminate()));
      await once(refuser, 'listening');
      const runtime = { pid: process.pid, adminUrl: `http://127.0.0.1:${refuser.address().port}`, adminToken: 'any' };
      writeFileSync(join(cluster.folder, 'data/runtime.json'), JSON.stringify(runtime));
      await until(() => cluster.output.includes('refuses this worker'));
      await ask(caller);
      await caller.hangUp();
      await until(() => !isRunning(pid));
      expect(attempts).toBe(3);
      const outbox = join(cluster.folder, 'data/outbox');
      expect(readdirSync(outbox).map((name) => JSON.parse(readFileSync(join(outbox, name))).id)).toEqual([
        caller.callId,
      ]);
    })(),
);

test.concurrent(
  'with neither dispatcher nor Redis, a call whose connection breaks still gets its record',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const caller = await dial(own, cluster);
    await ask(caller);
    await untilSaid(cluster, caller, 'Certainly.');
    cluster.pids();
    cluster.process.kill('SIGKILL');
    await until(() => cluster.output.includes('The dispatcher is gone'));
    // A masked close frame with code 1011.
    caller.sendBytes(Uint8Array.of(0x88, 0x82, 0, 0, 0, 0, 0x03, 0xf3));
    await until(() => cluster.pids().length === 0);
    await cluster.start();
    const record = await cluster.record(caller.callId);
    expect([record.endReason, spoken(record, 'agent_said')]).toEqual(['connection_lost', ['Certainly.']]);
  }),
);

test.concurrent(
  'with no next dispatcher, every process exits after the last call, whose record is kept',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const caller = await dial(own, cluster);
    await ask(caller);
    await untilSaid(cluster, caller, 'Certainly.');
    cluster.pids();
    cluster.process.kill('SIGKILL');
    await cluster.exited;
    await caller.hangUp();
    await until(() => cluster.pids().length === 0);
    await cluster.start();
    expect(spoken(await cluster.record(caller.callId), 'agent_said')).toEqual(['Certainly.']);
  }),
);
