import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { signTwilio } from '@trunkline/gateways';
import { dialTwilio, syntheticSpeech } from '@trunkline/simulator';
import { WebSocket } from 'ws';
import { AUTH_TOKEN } from './support/cluster.ts';
import { ask, dial, lastHistory, spoken, startRig, untilSaid, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const LONG_REPLY =
  'This is the first sentence. Here is a second one, which is longer. A third follows it. And a fourth ends it.';

async function webhook(cluster, { query = '', token = AUTH_TOKEN, fields = { From: '+12025550100' } } = {}) {
  const url = cluster.webhookUrl + query;
  const headers = { 'x-twilio-signature': signTwilio(token, url, fields) };
  const response = await fetch(url, { method: 'POST', headers, body: new URLSearchParams(fields) });
  const body = await response.text();
  return { status: response.status, body, streamUrl: /<Stream url="([^"]+)"/.exec(body)?.[1] };
}

function upgradeStatus(url, token = AUTH_TOKEN) {
  const socket = new WebSocket(url, { headers: { 'x-twilio-signature': signTwilio(token, url) } });
  return new Promise((resolve) => {
    socket.on('upgrade', ({ statusCode }) => resolve(statusCode)).on('open', () => socket.close(1000));
    socket.on('unexpected-response', (_request, { statusCode }) => resolve(statusCode));
  });
}

test.concurrent(
  'a call is greeted, answered, measured and recorded, and nothing private is logged',
  withCleanUp(async (own) => {
    const { cluster, providers } = await startRig(own, {
      config: { log: { level: 'debug' }, agent: { greeting: 'Hello.' } },
    });
    const caller = await dial(own, cluster);
    await untilSaid(cluster, caller, 'Hello.');
    await ask(caller);
    expect(await cluster.get('/v1/calls')).toMatchObject([
      { id: caller.callId, agent: 'default', from: '+12025550100' },
    ]);
    await cluster.untilMetric('trunkline_worker_calls', 1);
    for (const stage of ['transcript_to_first_audio', 'speech_end_to_first_audio']) {
      await cluster.untilMetric(`trunkline_stage_seconds_count{stage="${stage}"}`, 1);
    }
    await untilSaid(cluster, caller, 'Certainly.');
    await caller.hangUp();

    const record = await cluster.record(caller.callId);
    expect(record.endReason).toBe('caller_hung_up');
    expect(spoken(record, 'caller_said')).toEqual(['Question 0.']);
    expect(spoken(record, 'agent_said')).toEqual(['Hello.', 'Certainly.']);
    await until(() => providers.counters.stt.open + providers.counters.tts.open === 0);
    expect(cluster.logs).toContainEqual(expect.objectContaining({ callId: caller.callId, msg: 'Call ended' }));
    expect(cluster.output).not.toMatch(
      new RegExp(`Question|Certainly|simulated-key|2025550100|${AUTH_TOKEN}|${cluster.adminToken}`),
    );
  }),
);

test.concurrent(
  'an interruption clears the gateway, and the history keeps only what was heard',
  withCleanUp(async (own) => {
    const reply = ({ messages }) => (messages.some(({ role }) => role === 'assistant') ? 'Certainly.' : LONG_REPLY);
    const { cluster, providers } = await startRig(own, { script: { reply } });
    const caller = await dial(own, cluster);
    await caller.say(syntheticSpeech(600));
    const { startMs } = await caller.waitForSound();
    await caller.until((nowMs) => nowMs > startMs + 1000);
    await ask(caller);
    await until(() => lastHistory(providers).length >= 3);
    const [, heard] = lastHistory(providers);
    expect(caller.clears).toBeGreaterThan(0);
    expect(heard).toMatch(/^This is/);
    expect(heard).not.toContain('fourth');
  }),
);

test.concurrent(
  'an HTTP tool is sent its arguments, and the model its answer',
  withCleanUp(async (own) => {
    const posts = [];
    const service = createServer(async (request, response) => {
      posts.push({ body: await json(request), key: request.headers['idempotency-key'] });
      response.setHeader('content-type', 'application/json').end('{"table":7}');
    });
    await once(own(service).listen(0, '127.0.0.1'), 'listening');
    const book = {
      description: 'Book a table',
      parameters: { type: 'object' },
      url: `http://127.0.0.1:${service.address().port}`,
    };
    const reply = ({ messages }) =>
      messages.at(-1).role === 'tool' ? 'Booked.' : { toolCalls: [{ name: 'book', arguments: '{"party":2}' }] };
    const { cluster, providers } = await startRig(own, { script: { reply }, config: { agent: { tools: { book } } } });
    await ask(await dial(own, cluster));
    await until(() => lastHistory(providers).at(-1) === '{"table":7}');
    expect(posts).toEqual([{ body: { party: 2 }, key: expect.any(String) }]);
  }),
);

test.concurrent(
  'webhooks, streams and the admin API each need their credentials, and a token works once',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    expect((await webhook(cluster, { token: 'wrong' })).status).toBe(403);
    expect((await webhook(cluster, { query: '?agent=nobody' })).status).toBe(404);
    expect((await webhook(cluster, { fields: { CallerName: 'x'.repeat(3000) } })).status).toBe(413);
    expect((await fetch(`${cluster.publicUrl}/browser/answer`, { method: 'POST' })).status).toBe(404);
    const { streamUrl } = await webhook(cluster);
    expect(await upgradeStatus(streamUrl, 'wrong')).toBe(403);
    expect(await upgradeStatus(streamUrl.slice(0, -2))).toBe(403);
    expect([await upgradeStatus(streamUrl), await upgradeStatus(streamUrl)]).toEqual([101, 403]);
    expect((await fetch(`${cluster.adminUrl}/v1/workers`)).status).toBe(401);
    for (const path of ['healthz', 'readyz', 'metrics'])
      expect((await fetch(`${cluster.adminUrl}/${path}`)).status).toBe(200);
  }),
);

test.concurrent(
  'a gateway that was slow to give up on its stream starts the call afresh',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { config: { agent: { greeting: 'Hello.' } } });
    const resumeUrl = /<Redirect[^>]*>([^<]+)/.exec((await webhook(cluster)).body)[1];
    await sleep(3500);
    const caller = await dial(own, { dial: () => dialTwilio(resumeUrl, { authToken: AUTH_TOKEN }) });
    await caller.waitForReply();
    await untilSaid(cluster, caller, 'Hello.');
    await caller.hangUp();
    expect(spoken(await cluster.record(caller.callId), 'agent_said')).toEqual(['Hello.']);
  }),
);

test.concurrent(
  'a burst gets exactly the seats there are, spread evenly, and a seat comes back',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own, { config: { workers: 2, maxCallsPerWorker: 5 } });
    await until(async () => (await cluster.get('/v1/node')).freeSeats === 10);
    const callers = await Promise.all(Array.from({ length: 50 }, () => dial(own, cluster)));
    expect(callers.filter((caller) => caller.connected)).toHaveLength(10);
    expect(callers.filter((caller) => caller.ending?.detail === 'busy')).toHaveLength(40);
    expect((await cluster.get('/v1/workers')).map((worker) => worker.calls)).toEqual([5, 5]);
    expect(await cluster.metric('trunkline_refusals_total{reason="full"}')).toBeGreaterThanOrEqual(40);
    await callers.find((caller) => caller.connected).hangUp();
    await until(async () => (await dial(own, cluster)).connected);
  }),
);

test.concurrent(
  'calls find their agent by name or number, and past its limit go to the overflow number',
  withCleanUp(async (own) => {
    const code = `export default (config) => ({ ...config, agents: { ...config.agents, sales: { ...config.agents.default, numbers: ['+1 (202) 555-0142'] } } })`;
    const config = { limits: { agents: { sales: 2 } }, overflow: { number: '+12025550111' } };
    const { cluster } = await startRig(own, { config, code });
    for (const options of [{}, { agent: 'sales' }, { to: '+12025550142' }]) await dial(own, cluster, options);
    expect((await cluster.get('/v1/calls')).map((call) => call.agent)).toEqual(['default', 'sales', 'sales']);
    expect((await cluster.dial({ agent: 'sales' })).ending).toEqual({ reason: 'transferred', detail: '+12025550111' });
  }),
);

test.concurrent(
  "bad frames, floods and the user's own faults end at most their own call",
  withCleanUp(async (own) => {
    const code = `export default (config) => ({ ...config, agents: { ...config.agents, faulty() {
      Promise.reject(new Error('stray'));
      setTimeout(() => { throw new Error('late'); });
      throw new Error('direct');
    } } })`;
    const { cluster } = await startRig(own, { code });
    const bystander = await dial(own, cluster);
    const [worker] = await cluster.get('/v1/workers');
    const abuses = [
      (caller) => caller.sendRaw('{"event":'),
      (caller) => caller.sendRaw(new Uint8Array(160)),
      (caller) => caller.sendRaw('x'.repeat(70_000)),
      (caller) => caller.sendRaw('['.repeat(60_000)),
      (caller) => caller.sendBytes(Buffer.from('GET / HTTP/1.1\r\n\r\n')),
      (caller) => Array.from({ length: 5000 }, () => caller.sendRaw('{"event":"mark","mark":{"name":"x"}}')),
    ];
    for (const abuse of abuses) {
      const caller = await dial(own, cluster);
      abuse(caller);
      await caller.ended;
      expect((await cluster.record(caller.callId)).endReason).toBe('protocol_error');
    }
    await (await dial(own, cluster, { agent: 'faulty' })).ended;
    await ask(bystander);
    expect(bystander.reconnects).toBe(0);
    expect(await cluster.get('/v1/workers')).toMatchObject([{ pid: worker.pid, calls: 1 }]);
  }),
);

test.concurrent(
  'an operator can speak into a call and end it, and it is not resumed',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const caller = await dial(own, cluster);
    const path = `/v1/calls/${caller.callId}`;
    await ask(caller);
    expect((await cluster.request('POST', `${path}/say`, { txt: 'Hi' })).status).toBe(400);
    await cluster.request('POST', `${path}/say`, { text: 'We close soon.' });
    await caller.waitForReply();
    await untilSaid(cluster, caller, 'We close soon.');
    expect((await cluster.request('DELETE', path)).status).toBe(204);
    expect(await caller.ended).toEqual({ reason: 'hung_up' });
    expect(caller.reconnects).toBe(0);
    const record = await cluster.record(caller.callId);
    expect([record.endReason, spoken(record, 'agent_said').at(-1)]).toEqual(['operator_hung_up', 'We close soon.']);
    expect((await cluster.request('DELETE', path)).status).toBe(404);
  }),
);
