import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { TELEPHONE, writeWav } from '@trunkline/audio';
import { audioSocketDialer, Caller, sipDialer, syntheticSpeech } from '@trunkline/simulator';
import { LTS_NODE } from '../scripts/programs.js';
import { CLI, startCluster } from './support/cluster.ts';
import { startPostgres } from './support/postgres.ts';
import { startRedis } from './support/redis.ts';
import {
  ask,
  configFor,
  lastHistory,
  spoken,
  startProviders,
  startRig,
  untilSaid,
  withCleanUp,
} from './support/rig.ts';
import { startPbx } from './support/sip/pbx.ts';
import { until } from './support/until.ts';

const TIMEOUT_MS = 90_000;
const gateways = { sip: { port: 0, srtp: 'always' }, audiosocket: { port: 0 } };
const agent = {
  transfers: { desk: '+12025550142' },
  routes: {
    bye: { key: 1, say: 'Goodbye.', hangUp: true },
    desk: { key: 2, say: 'One moment.', transfer: 'desk' },
  },
};

async function place(own, dialer) {
  const caller = new Caller(dialer);
  own({ close: () => Promise.race([caller.hangUp(), new Promise((resolve) => setTimeout(resolve, 500))]) });
  await caller.answered;
  return caller;
}

const sip = (own, { doors }, options, suffix = '') => place(own, sipDialer(doors.sip + suffix, options));

async function audioSocket(own, cluster, options) {
  const caller = await place(own, audioSocketDialer(cluster.doors.audiosocket, options));
  if (options?.ask) return caller;
  const find = async () => (await cluster.get('/v1/calls')).find(({ parameters }) => parameters.uuid === caller.callId);
  await until(find);
  return Object.defineProperty(caller, 'callId', { value: (await find()).id });
}

const scenario = (name, body) => test.concurrent(name, withCleanUp(body), TIMEOUT_MS);
const untilLive = (cluster, count) =>
  until(async () => (await cluster.get('/v1/workers')).reduce((sum, { calls }) => sum + calls, 0) === count);

scenario('on the current LTS too a call is answered, and ends 30 s after its audio stops', async (own) => {
  const config = { gateways, agent };
  const { cluster } = await startRig(own, { config, command: [LTS_NODE, CLI] });
  const vanished = await own(await startPbx()).call(cluster.doors.sip);
  vanished.muted = true;
  await ask(await sip(own, cluster));
  await until(() => vanished.call.over, 60_000);
  expect((await cluster.record(vanished.callId)).endReason).toBe('connection_lost');
});

scenario(
  'calls in each codec and over AudioSocket are answered, interrupted, keyed, hung up and transferred',
  async (own) => {
    const code = `export default (config) => {
    config.agents.default.routes.keys = { key: 3, run: (turn) => turn.sendDigits('4#').then(() => turn.hangUp()) };
    return config;
  }`;
    const greeting = `Welcome. This greeting goes ${'on and '.repeat(20)}on, so that there is time to cut in on it.`;
    const { cluster } = await startRig(own, {
      config: { gateways, agent: { ...agent, greeting } },
      code,
    });
    let digits = '';
    const callers = await Promise.all([
      sip(own, cluster, { codec: 'PCMU', headers: [['X-Account', '42']] }),
      sip(own, cluster, { codec: 'PCMA' }, ';transport=tcp'),
      sip(own, cluster, { codec: 'G722', onDigit: (digit) => (digits += digit) }),
      sip(own, cluster),
      audioSocket(own, cluster),
      audioSocket(own, cluster, { ask: { from: '+12025550111', to: '500', queue: 'sales' } }),
      audioSocket(own, cluster),
    ]);
    const records = await Promise.all(
      callers.map(async (caller, index) => {
        const { startMs } = await caller.waitForSound();
        // A line that is cut before its first word has been heard leaves no event.
        await caller.until((nowMs) => nowMs > startMs + 1500);
        await caller.say(syntheticSpeech(1200));
        await untilSaid(cluster, caller, 'Certainly.');
        const key = '123-12-'[index];
        if (key === '-') await caller.hangUp();
        else caller.press(key);
        await caller.ended;
        return cluster.record(caller.callId);
      }),
    );

    const [hungUp, transferred, left] = [
      { reason: 'hung_up' },
      { reason: 'transferred', detail: '+12025550142' },
      { reason: 'caller_hung_up' },
    ];
    expect(callers.map(({ ending }) => ending)).toEqual([hungUp, transferred, hungUp, left, hungUp, transferred, left]);
    expect(records.map(({ endReason }) => endReason[0]).join('')).toBe('atacatc');
    expect(digits).toBe('4#');
    for (const { events } of records) expect(events).toContainEqual(expect.objectContaining({ interrupted: true }));
    expect(records[0]).toMatchObject({ gateway: 'sip', from: '+12025550100', parameters: { 'x-account': '42' } });
    expect(records[5]).toMatchObject({ gateway: 'audiosocket', from: '+12025550111', parameters: { queue: 'sales' } });
  },
);

scenario(
  'plain and encrypted calls outlive a worker, a restart and the dispatcher, and can still be hung up',
  async (own) => {
    const { cluster, providers } = await startRig(own, { config: { gateways, agent } });
    const ports = Object.entries(cluster.doors).map(([name, address]) => [
      name,
      { ...gateways[name], port: Number(address.split(':')[2]) },
    ]);
    // An SDES key is 30 bytes in base64, and nothing else here looks like one.
    const keyLike = /inline:|localKey|remoteKey|"[A-Za-z0-9+/]{40}\\?"/;
    const callers = await Promise.all([
      sip(own, cluster, { srtp: 'required' }),
      sip(own, cluster, { codec: 'G722' }),
      audioSocket(own, cluster),
    ]);
    const askAll = () => Promise.all(callers.map(ask));
    const allHeard = (times) => Promise.all(callers.map((caller) => untilSaid(cluster, caller, 'Certainly.', times)));
    await askAll();
    await allHeard(1);

    await cluster.untilSpare();
    process.kill((await cluster.get('/v1/workers'))[0].pid, 'SIGKILL');
    await until(() => providers.counters.stt.connections === 6);
    await askAll();
    await allHeard(2);

    const moved = { sip: { port: 0, rtpPorts: { max: 19_000 } }, audiosocket: { port: 1 } };
    cluster.rewrite(configFor(providers, { gateways: moved, agent }));
    expect((await cluster.cli('restart')).stderr).toMatch(
      /cannot change gateways.sip.rtpPorts or gateways.audiosocket.port/,
    );
    cluster.rewrite(configFor(providers, { gateways, agent }));
    expect(await (await cluster.request('POST', '/v1/restart')).json()).toMatchObject({ movedCalls: 3 });

    const movesOf = async ({ callId }) =>
      (await cluster.get(`/v1/calls/${callId}`)).events
        .filter(({ type }) => type === 'moved')
        .map(({ cause }) => cause);
    for (const caller of callers) await until(async () => (await movesOf(caller)).join() === 'crash,restart');

    cluster.pids();
    cluster.process.kill('SIGKILL');
    await cluster.exited;
    await askAll();
    expect(lastHistory(providers)).toHaveLength(5);
    cluster.rewrite(configFor(providers, { gateways: Object.fromEntries(ports), agent }));
    await cluster.start();
    await untilLive(cluster, 3);
    const shown = JSON.stringify([await cluster.get('/v1/calls'), await cluster.get(`/v1/calls/${callers[0].callId}`)]);
    const journal = readFileSync(join(cluster.folder, 'data', 'live-calls.jsonl'), 'utf8');

    callers[0].press('1');
    callers[2].press('1');
    await callers[1].hangUp();
    const records = await Promise.all(callers.map(({ callId }) => cluster.record(callId)));
    expect(records.map(({ endReason }) => endReason)).toEqual(['agent_hung_up', 'caller_hung_up', 'agent_hung_up']);
    expect((await callers[0].ended).reason).toBe('hung_up');

    const [encrypted, plain] = records.map(({ quality }) => quality);
    expect(encrypted).toMatchObject({ codec: 'PCMU', encryption: 'AES_CM_128_HMAC_SHA1_80', packetsRefused: 0 });
    expect([plain.codec, plain.encryption, plain.packetsReceived > 100]).toEqual(['G722', undefined, true]);
    expect(await cluster.metric('trunkline_sip_packet_loss_ratio_count{trunk="none",direction="inbound"}')).toBe(2);
    for (const text of [shown, journal, JSON.stringify(records), cluster.output]) expect(text).not.toMatch(keyLike);
  },
);

scenario(
  'only allowed addresses and known users get in, as of the last restart, and a full node overflows',
  async (own) => {
    const elsewhere = ['192.0.2.0/24'];
    const closed = { sip: { port: 0, allow: elsewhere }, audiosocket: { port: 0, allow: elsewhere } };
    const { cluster, providers } = await startRig(own, { config: { gateways: closed } });
    expect((await sip(own, cluster)).ending).toEqual({ reason: 'failed', detail: '403 Forbidden' });
    await once(connect(Number(cluster.doors.sip.split(':')[2]), '127.0.0.1').resume(), 'close');
    expect((await audioSocket(own, cluster, { ask: {} })).ending.reason).toBe('failed');
    expect(await cluster.metric('trunkline_refusals_total{reason="unauthorised"}')).toBe(3);

    const open = { sip: { ...closed.sip, users: { desk: 'a long secret' } }, audiosocket: { port: 0 } };
    cluster.rewrite(
      configFor(providers, {
        gateways: open,
        maxCallsPerWorker: 1,
        overflow: { number: '+12025550177' },
      }),
    );
    await cluster.request('POST', '/v1/restart');
    const as = (password) => ({ credentials: { username: 'desk', password } });
    expect((await sip(own, cluster)).ending.detail).toBe('401 Unauthorized');
    expect((await sip(own, cluster, as('a wrong guess'))).ending.detail).toBe('403 Forbidden');
    expect((await sip(own, cluster, as('a long secret'), ';agent=nobody')).ending.detail).toBe('404 Not Found');

    const garbage = connect(Number(new URL(cluster.doors.audiosocket).port), '127.0.0.1').resume();
    await once(garbage.end(Buffer.alloc(100, 0x7f)), 'close');

    writeFileSync(
      join(cluster.folder, 'in.wav'),
      writeWav(TELEPHONE, Buffer.concat(syntheticSpeech(600).frames.map(({ audio }) => audio))),
    );
    const called = cluster.cli('call', '--sip', '--in', 'in.wav');
    await untilLive(cluster, 1);
    const overflowed = { reason: 'transferred', detail: '+12025550177' };
    expect(await (await sip(own, cluster, as('a long secret'))).ended).toEqual(overflowed);
    expect((await audioSocket(own, cluster, { ask: {} })).ending).toEqual(overflowed);
    expect(await called).toMatchObject({ code: 0, stdout: expect.stringMatching(/agent: +Certainly/) });
    expect(cluster.output).not.toMatch(/a long secret|"level":50/);
  },
);

scenario(
  'a drain says 503, unregisters, moves an AudioSocket call, and waits for a SIP call that it bridged',
  async (own) => {
    const redis = own(await startRedis());
    const shared = { redisUrl: redis.url, databaseUrl: own(await startPostgres()).url };
    const providers = own(await startProviders());
    const pbx = own(await startPbx({ username: 'line', password: 'a trunk secret' }));
    const trunk = { url: pbx.url, username: 'line', register: true };
    const files = { '.env': 'SIP_TRUNK_PASSWORD="a trunk secret"' };
    const config = (sip) => configFor(providers, { gateways: { ...gateways, sip }, agent, ...shared });
    const [first, second] = await Promise.all(
      [{ port: 0, trunk }, { port: 0 }].map((sip) => startCluster(config(sip), { files }).then(own)),
    );
    await until(async () => (await first.get('/v1/nodes')).filter(({ freeSeats }) => freeSeats > 0).length === 2);
    await until(() => pbx.registrations.join() === '300');

    let node = first;
    const mover = await place(
      own,
      audioSocketDialer(() => node.doors.audiosocket, { ask: {} }),
    );
    const caller = await pbx.call(first.doors.sip);
    await ask(mover);
    await untilSaid(first, mover, 'Certainly.');
    expect(await pbx.options(first.doors.sip)).toBe(200);
    node = second;
    await first.request('POST', '/v1/drain');
    expect(await pbx.options(first.doors.sip)).toBe(503);
    expect((await sip(own, first)).ending).toEqual({ reason: 'rejected', detail: '503 Service Unavailable' });
    await until(() => pbx.registrations.join() === '300,0');
    await untilLive(second, 1);
    await ask(mover);
    expect([mover.reconnects, lastHistory(providers).length]).toEqual([1, 3]);

    // This PBX declines REFER, so the node calls the desk itself.
    caller.press('2');
    await until(() => pbx.answered.length === 1 && caller.call.negotiated.port === pbx.answered[0].port);
    const [desk] = pbx.answered;
    expect([desk.request.uri, desk.call.negotiated.port]).toEqual([
      pbx.url.replace(':', ':+12025550142@'),
      caller.port,
    ]);
    expect(first.process.exitCode).toBeNull();
    await desk.call.hangUp();
    await until(() => caller.call.over);
    expect(await first.exited).toBe(0);
  },
);

scenario('a cold transfer that fails comes back to the agent, and the third ends the call', async (own) => {
  const pbx = own(await startPbx());
  pbx.answers = () => 486;
  const sip = { port: 0, trunk: { url: pbx.url } };
  const { cluster } = await startRig(own, { config: { gateways: { sip }, agent } });
  const caller = await pbx.call(cluster.doors.sip);
  await until(() => caller.heard.length > 0);
  const said = async () => spoken(await cluster.get(`/v1/calls/${caller.callId}`), 'agent_said');
  for (const attempts of [1, 2]) {
    caller.press('2');
    await until(async () => (await said()).length === attempts, 30_000);
  }
  caller.press('2');
  await until(() => caller.call.over, 30_000);
  const record = await cluster.record(caller.callId);
  expect([record.endReason, record.transferTo]).toEqual(['transfer_failed', undefined]);
  expect(spoken(record, 'agent_said')).toEqual(
    [/^One moment.*nobody/, /nobody/, /problem/].map((words) => expect.stringMatching(words)),
  );
  const errors = record.events.filter(({ source }) => source === 'gateway');
  expect(errors.map(({ message }) => message)).toEqual(Array(3).fill(expect.stringContaining('486 Busy Here')));
});

scenario('a call on hold gets no audio and no prompts, and goes on in another codec', async (own) => {
  const limits = { idlePromptMs: 2000, silenceMs: 3000 };
  const { cluster } = await startRig(own, { config: { gateways, agent: { ...agent, limits } } });
  const caller = await own(await startPbx()).call(cluster.doors.sip);
  await until(() => caller.heard.length > 0);
  await caller.call.redirectAudio({ address: '0.0.0.0', port: caller.port, codecs: ['PCMU'] });
  await until(() => performance.now() - caller.heard.at(-1).atMs > 4000);
  caller.heard.length = 0;
  await caller.call.redirectAudio({ address: '127.0.0.1', port: caller.port, codecs: ['G722'] });
  await until(() => caller.heard.length > 0);
  caller.press('1');
  await until(() => caller.call.over);
  expect(spoken(await cluster.record(caller.callId), 'agent_said').at(-1)).toBe('Goodbye.');
  expect(new Set(caller.heard.map(({ payloadType }) => payloadType))).toEqual(new Set([9]));
});

scenario(
  'calls out say why they failed, and a warm transfer that nobody takes comes back to the agent',
  async (own) => {
    const pbx = own(await startPbx());
    const outbound = { allow: ['+1202*'], from: '+12025550199', ringMs: 3000 };
    const routes = { manager: { key: 1, transfer: 'desk', briefing: 'A complaint.' }, bye: { key: 2, hangUp: true } };
    const sip = { port: 0, trunk: { url: pbx.url } };
    const { cluster } = await startRig(own, {
      config: { gateways: { sip }, outbound, agent: { ...agent, routes } },
    });
    const dial = async (order) =>
      (await (await cluster.request('POST', '/v1/calls', { to: '+12025550142', ...order })).json()).id;
    for (const [answer, endReason] of [
      [486, 'busy'],
      [404, 'dial_failed'],
      [false, 'no_answer'],
    ]) {
      pbx.answers = () => answer;
      expect((await cluster.record(await dial())).endReason).toBe(endReason);
    }

    pbx.answers = () => pbx.answered.length === 0;
    const id = await dial({ parameters: { 'X-Campaign': 'spring', private: 'yes' } });
    await until(() => pbx.answered[0]?.heard.length > 0);
    const [callee] = pbx.answered;
    expect(callee.request.from.uri).toBe('sip:+12025550199@127.0.0.1');
    expect(callee.request.headers.filter(([name]) => /campaign|private/i.test(name))).toEqual([
      ['X-Campaign', 'spring'],
    ]);
    callee.press('1');
    await until(async () =>
      spoken(await cluster.get(`/v1/calls/${id}`), 'agent_said')
        .join()
        .includes('nobody'),
    );
    callee.press('2');
    expect((await cluster.record(id)).endReason).toBe('agent_hung_up');
  },
);
