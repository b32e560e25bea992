import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { jest } from '@jest/globals';
import { convertAudio, pcm16, TELEPHONE, writeWav } from '@trunkline/audio';
import { syntheticSpeech } from '@trunkline/simulator';
import { openTranscoder } from '@trunkline/worker/packing';
import { WebSocket } from 'ws';
import { makeFolder, runCli, startCluster } from './support/cluster.ts';
import { configFor, dial, spoken, startProviders, withCleanUp } from './support/rig.ts';
import { startTwoNodes } from './support/two-nodes.ts';
import { until } from './support/until.ts';

jest.setTimeout(90_000);
// Jest allows no import once one of its concurrent tests has ended, so the simulated Moshi's codec loads now.
await openTranscoder(TELEPHONE, { ...pcm16(24_000), packing: 'ogg-opus' });

const LONG = 'One two three four five six seven eight nine ten. '.repeat(4).trim();

function relayConfig(providers, provider, agent = {}) {
  const { tts } = providers.agent;
  // A stall of the caller leaves a hole in its question, which the service must not take for its end.
  const sts = { ...providers.configs.sts[provider], ...(provider === 'openai-realtime' && { silenceMs: 1200 }) };
  return configFor({ agent: { sts, tts } }, { agent });
}

/** A busy machine may add the filler while the model connects. */
const unfilled = (text) => text.replace('One moment, please.', '').trim();

/** Until the reply has been heard and recorded, so that the next one cannot run into it. */
function untilSaid(cluster, { callId }, words) {
  return until(async () =>
    spoken(await cluster.get(`/v1/calls/${callId}`), 'agent_said').some((text) => text.includes(words)),
  );
}

async function ask(caller) {
  await caller.say(syntheticSpeech(600));
  return caller.waitForReply({ timeoutMs: 25_000, quietMs: 900 });
}

test.concurrent(
  'Realtime: a greeting, a tool, a barge-in, a crash, and an apology when the service dies',
  withCleanUp(async (own) => {
    const sent = [];
    const replies = [{ toolCalls: [{ name: 'book', arguments: { people: 4 } }] }, LONG, 'Of course.', 'Still here.'];
    const providers = own(await startProviders({ reply: () => replies.shift(), onSts: (event) => sent.push(event) }));
    const code = `import { tool, z } from 'trunkline';
      export default (config) => {
        const book = tool({ description: 'Books', parameters: z.object({ people: z.int() }), run: (input) => input });
        config.agents.default.tools = { book };
        return config;
      };`;
    const config = relayConfig(providers, 'openai-realtime', { greeting: 'Hello.' });
    const cluster = own(await startCluster(config, { code }));
    const caller = await dial(own, cluster);
    await untilSaid(cluster, caller, 'Hello.');

    await caller.say(syntheticSpeech(600));
    const { startMs } = await caller.waitForSound();
    await caller.until((now) => now > startMs + 1500);
    await ask(caller);
    const cuts = sent.filter(({ type }) => type === 'conversation.item.truncate');
    expect([caller.clears, cuts.length]).toEqual([1, 1]);
    expect(cuts[0].audio_end_ms).toBeGreaterThan(1000);
    expect(cuts[0].audio_end_ms).toBeLessThan(LONG.length * 30);
    expect(providers.chats[1].messages.at(-1)).toEqual({ role: 'tool', content: '{"people":4}' });

    await untilSaid(cluster, caller, 'Of course.');
    await cluster.untilSpare();
    const { connections } = providers.counters.sts;
    process.kill((await cluster.get('/v1/workers')).find(({ calls }) => calls > 0).pid, 'SIGKILL');
    await until(() => providers.counters.sts.connections > connections);
    await caller.say(syntheticSpeech(600));
    await untilSaid(cluster, caller, 'Still here.');
    const heard = expect.stringMatching(/^One two .{0,100}$/);
    expect(
      providers.chats
        .at(-1)
        .messages.slice(1)
        .map(({ content }) => unfilled(content)),
    ).toEqual([...['Hello.', 'Question 0.', '{"people":4}', heard, 'Question 1.', 'Of course.', 'Question 0.']]);

    providers.setFault('sts', { kind: 'close', code: 1008, reason: 'insufficient_quota' });
    await caller.ended;
    const record = await cluster.record(caller.callId);
    expect(record.endReason).toBe('provider_failed');
    expect(spoken(record, 'agent_said').at(-1)).toMatch(/technical problem/);
    expect(record.usage).toContainEqual(expect.objectContaining({ stage: 'sts', unit: 'audioOutputTokens' }));
    const { stages } = await cluster.get('/v1/activity');
    expect(stages.at(-1)).toMatchObject({ stage: 'sts', errors: expect.any(Number), lastError: expect.any(String) });
  }),
);

test.concurrent(
  'Gemini Live: a greeting, a tool, a barge-in, a new socket after goAway, and a crash',
  withCleanUp(async (own) => {
    const setups = [];
    const replies = [{ toolCalls: [{ name: 'book', arguments: {} }] }, LONG, 'Of course.', 'Still here.'];
    const providers = own(
      await startProviders({
        reply: () => replies.shift(),
        onSts: ({ setup }) => setup && setups.push(setup),
        goAway: { lifeMs: 90_000, noticeMs: 87_000 },
      }),
    );
    const code = `import { tool } from 'trunkline';
      export default (config) => {
        config.agents.default.tools = { book: tool({ description: 'Books', run: () => 'Booked' }) };
        return config;
      };`;
    const cluster = own(await startCluster(relayConfig(providers, 'gemini-live', { greeting: 'Hello.' }), { code }));
    const caller = await dial(own, cluster);
    await untilSaid(cluster, caller, 'Hello.');
    await caller.say(syntheticSpeech(600));
    const { startMs } = await caller.waitForSound();
    await caller.until((now) => now > startMs + 1500);
    await caller.say(syntheticSpeech(600));
    await untilSaid(cluster, caller, 'Of course.');
    expect(providers.chats[1].messages.at(-1)).toEqual({ role: 'tool', content: expect.stringContaining('Booked') });
    await until(() => setups.some(({ sessionResumption }) => sessionResumption.handle));

    await cluster.untilSpare();
    process.kill((await cluster.get('/v1/workers')).find(({ calls }) => calls > 0).pid, 'SIGKILL');
    await until(() => setups.some(({ historyConfig }) => historyConfig));
    await caller.say(syntheticSpeech(600));
    await untilSaid(cluster, caller, 'Still here.');
    expect(JSON.stringify(providers.chats.at(-1).messages)).toMatch(/Hello.*Question 0.*Booked.*One two.*Of course/);
    await caller.hangUp();
    const record = await cluster.record(caller.callId);
    expect(spoken(record, 'agent_said').join(' ')).not.toContain(LONG);
    expect(record.usage).toContainEqual(expect.objectContaining({ provider: 'gemini-live', unit: 'audioInputTokens' }));
  }),
);

test.concurrent.each(['minicpm', 'moshi'])(
  '%s: a reply plays to its end, a barge-in cuts one, and a restart keeps the single seat',
  withCleanUp(async (own, provider) => {
    let reply = 'We open at five today.';
    const providers = own(await startProviders({ reply: () => reply }));
    const cluster = own(await startCluster(relayConfig(providers, provider)));
    const caller = await dial(own, cluster);
    await caller.say(syntheticSpeech(600));
    await untilSaid(cluster, caller, 'We open at five today.');
    expect(caller.clears).toBe(0);

    reply = LONG;
    await caller.say(syntheticSpeech(600));
    await caller.waitForSound();
    // Words that come while the caller still seems to speak are dropped, so only the last ones are sure to be heard.
    reply = 'Yes, of course, I am listening, so go on.';
    await caller.say(syntheticSpeech(1900));
    await untilSaid(cluster, caller, 'on.');
    reply = 'Still here.';
    const { connections } = providers.counters.sts;

    expect((await cluster.request('POST', '/v1/restart')).ok).toBe(true);
    await until(() => providers.counters.sts.connections > connections, 40_000);
    await caller.say(syntheticSpeech(600));
    await untilSaid(cluster, caller, 'Still here.');
    await caller.hangUp();
    const record = await cluster.record(caller.callId);
    expect(spoken(record, 'agent_said').join(' ')).not.toContain(LONG);
    expect(record.usage).toContainEqual(expect.objectContaining({ provider, unit: 'seconds' }));
    await until(() => providers.counters.sts.open === 0);
  }),
);

test.concurrent(
  'Realtime in the browser: converted audio and captions for both sides',
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const cluster = own(
      await startCluster({ ...relayConfig(providers, 'openai-realtime'), gateways: { browser: {} } }),
    );
    const answer = async () => (await fetch(`${cluster.publicUrl}/browser/answer`, { method: 'POST' })).json();
    const socket = own(new WebSocket(await until(async () => (await answer()).url)));
    const captions = [];
    let heardBytes = 0;
    socket.on('message', (data, binary) => {
      const message = binary ? {} : JSON.parse(data);
      if (binary) heardBytes += data.length;
      else if (message.type === 'mark') socket.send(String(data));
      else if (message.final) captions.push(message.text);
    });
    await once(socket, 'open');
    const frames = syntheticSpeech(600).frames.map(({ audio }) => convertAudio(TELEPHONE, pcm16(16_000), audio));
    const timer = setInterval(() => socket.send(frames.shift() ?? Buffer.alloc(640)), 20);
    own({ close: () => clearInterval(timer) });
    await until(() => captions.length === 2, 30_000);
    expect([captions.toSorted(), heardBytes]).toEqual([['Certainly.', 'Question 0.'], 600 * 48]);
  }),
);

test.concurrent(
  'of 20 simultaneous callers on two nodes one gets a single seat, and killing its node frees it',
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const cluster = await startTwoNodes(own, relayConfig(providers, 'minicpm'));
    const callers = await Promise.all(
      cluster.nodes.flatMap((node) => Array.from({ length: 10 }, () => dial(own, node))),
    );
    const seated = callers.filter(({ connected }) => connected);
    expect(seated).toHaveLength(1);
    await ask(seated[0]);
    expect(providers.counters.sts).toMatchObject({ connections: 1, refused: 0 });

    // The node is frozen first, so that it cannot give the seat back and the call does not resume elsewhere.
    const [owner, other] = await cluster.ownerFirst(seated[0]);
    owner.signalAll('SIGSTOP');
    void seated[0].hangUp();
    owner.signalAll('SIGKILL');
    let next;
    await until(async () => {
      next = await dial(own, other);
      return next.connected;
    }, 30_000);
    await ask(next);
    expect(providers.counters.sts.open).toBe(1);
  }),
);

test.concurrent(
  'models compare prints each provider with its times and costs',
  withCleanUp(async (own) => {
    const providers = own(await startProviders({ minSpeechMs: 0 }));
    const { sts, tts } = providers.configs;
    const agents = {
      default: { ...providers.agent, tts: [tts.cartesia, { ...tts.aura, url: `${tts.aura.url}/missing` }] },
      direct: { sts: sts['openai-realtime'] },
      duplex: { sts: sts.moshi },
    };
    const prices = {
      deepgram: { audioPerMinute: 0.01 },
      openai: { perMillionInputTokens: 2, perMillionOutputTokens: 2 },
      cartesia: { perMillionCharacters: 100 },
      moshi: { audioPerMinute: 0.02 },
    };
    const cwd = makeFolder({
      'trunkline.config.json': JSON.stringify({ gateways: { browser: {} }, agents, records: { prices } }),
      'hello.wav': writeWav(TELEPHONE, Buffer.concat(syntheticSpeech(400).frames.map(({ audio }) => audio))),
    });
    own({ close: () => rmSync(cwd, { recursive: true }) });
    const { stdout, code } = await runCli(['models', 'compare', '--in', 'hello.wav', '--turns', '2', '--json'], {
      cwd,
    });
    const rows = Object.fromEntries(JSON.parse(stdout).map((row) => [row.provider, row]));
    expect(rows['deepgram nova-3'].costPerMinute).toBeCloseTo(0.01, 6);
    expect(rows['openai simulated'].costPerMillionTokens).toBeCloseTo(2, 6);
    expect(rows['cartesia sonic-3.5'].costPerMinute).toBeCloseTo((6 * 77 * 100) / 1e6, 6);
    expect(rows.moshi.costPerMinute).toBeCloseTo(0.02, 6);
    expect(rows['openai-realtime gpt-realtime-2.1']).toMatchObject({ costPerMinute: null, error: null });
    // No less than the simulated services wait.
    expect(rows['agent default'].p50Ms).toBeGreaterThan(300);
    expect(rows['agent direct'].p95Ms).toBeGreaterThan(500);
    expect([code, rows['aura aura-2-thalia-en'].error]).toEqual([1, expect.stringContaining('404')]);
  }),
);
