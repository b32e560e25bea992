import { TELEPHONE } from '@trunkline/audio';
import { createSts, stsConfig } from '@trunkline/providers';
import { VENDOR_LIMITS } from '../../src/providers/index.ts';
import { chat, closeAtEnd, create, listen, openVoice, simulate, speak, until } from './rig.ts';

const CONNECTIONS = [
  ...['deepgram', 'flux', 'assemblyai', 'openai'].map((name) => ['stt', name]),
  ...['cartesia', 'elevenlabs', 'aura', 'openai'].map((name) => ['tts', name]),
];
const open = { stt: (provider) => listen(provider).stream, tts: openVoice };
const LIMITED = { name: 'ProviderError', rateLimited: true, fatal: false };

describe.each(CONNECTIONS)('%s: %s', (stage, name) => {
  const connect = (sim, config = {}) => open[stage](create[stage]({ ...sim.configs[stage][name], ...config }));

  test.concurrent('a connection is accepted with the right key, and refused for good with a wrong one', async () => {
    const sim = await simulate({ apiKey: 'right' });
    await connect(sim).accepted();
    const refused = connect(sim, { apiKey: 'wrong' }).accepted();
    await expect(refused).rejects.toMatchObject({ name: 'ProviderError', fatal: true, rateLimited: false });
  });

  test.concurrent('a connection over the limit is rate-limited, until the limit is lifted', async () => {
    const sim = await simulate({ limits: { [stage]: { sessionsPerMinute: 0 } } });
    const provider = create[stage](sim.configs[stage][name]);
    await expect(open[stage](provider).accepted()).rejects.toMatchObject(LIMITED);
    sim.setLimits(stage, undefined);
    await open[stage](provider).accepted();
  });

  test.concurrent('a connection that is closed straight after its handshake is not accepted', async () => {
    const sim = await simulate();
    sim.setFault(stage, { kind: 'close', code: 1011 });
    await expect(connect(sim).accepted()).rejects.toMatchObject({ name: 'ProviderError', fatal: false });
  });

  test.concurrent('all calls share at most one trial request, and make none unless asked', async () => {
    const sim = await simulate();
    const provider = create[stage](sim.configs[stage][name]);
    const [unasked, ...asked] = [1, 2, 3, 4].map(() => open[stage](provider));
    await until(() => sim.counters.llm.connections + sim.counters[stage].connections > 0);
    expect(sim.counters[stage].requests).toBe(0);
    await Promise.all(asked.map((connection) => connection.accepted()));
    await unasked.accepted();
    expect(sim.counters[stage].requests).toBe(['deepgram', 'flux', 'assemblyai', 'aura'].includes(name) ? 0 : 1);
  });
});

test.concurrent('a stream that has already been refused still says why', async () => {
  const sim = await simulate({ apiKey: 'right' });
  const { stream, errors } = listen(create.stt({ ...sim.configs.stt.assemblyai, apiKey: 'wrong' }));
  await until(() => errors.length > 0);
  await expect(stream.accepted()).rejects.toBe(errors[0]);
});

test.concurrent('closing a stream ends the wait for it', async () => {
  const { stream } = listen(create.stt((await simulate()).agent.stt));
  const accepted = stream.accepted();
  stream.close();
  await expect(accepted).rejects.toThrow('closed on this side');
});

test.concurrent("AssemblyAI's free plan takes five sessions a minute, even if they have ended", async () => {
  const sim = await simulate({ limits: { stt: VENDOR_LIMITS.assemblyai.free } });
  const provider = create.stt(sim.configs.stt.assemblyai);
  for (let i = 0; i < 5; i++) {
    const { stream } = listen(provider);
    await stream.accepted();
    stream.close();
  }
  await expect(listen(provider).stream.accepted()).rejects.toMatchObject(LIMITED);
});

test.concurrent('a limit on concurrent sessions has room again once one ends', async () => {
  const sim = await simulate({ limits: { stt: { concurrentSessions: 1 } } });
  const provider = create.stt(sim.agent.stt);
  const { stream } = listen(provider);
  await stream.accepted();
  await expect(listen(provider).stream.accepted()).rejects.toMatchObject(LIMITED);
  stream.close();
  await until(() => sim.counters.stt.open === 0);
  await listen(provider).stream.accepted();
});

test.concurrent.each(['cartesia', 'elevenlabs', 'aura', 'openai'])(
  '%s refuses one generation too many, and takes it once the other is over',
  async (name) => {
    const sim = await simulate({ limits: { tts: { concurrentRequests: 1 } } });
    const provider = create.tts(sim.configs.tts[name]);
    const [busy, refused] = [openVoice(provider), openVoice(provider)];
    const long = speak(busy, 'A long sentence. '.repeat(100));
    await until(() => long.bytes > 0);
    expect(await speak(refused, 'Hello.').ended).toMatchObject(LIMITED);
    busy.close();
    await until(async () => (await speak(refused, 'Hello.').ended) === 'done');
  },
);

test.concurrent.each(['openai', 'anthropic'])('%s says how long a limit on requests lasts', async (name) => {
  const sim = await simulate({ limits: { llm: { requestsPerMinute: 1 } }, reply: () => 'Yes.' });
  const provider = create.llm(sim.configs.llm[name]);
  await chat(provider);
  const error = await chat(provider).catch((refusal) => refusal);
  expect(error).toMatchObject(LIMITED);
  expect(error.retryAfterMs).toBeGreaterThan(30_000);
});

test.concurrent.each([{ sessionsPerMinute: 0 }, { requestsPerMinute: 0 }])(
  'Realtime over %j is rate-limited, for the time that its message names',
  async (limits) => {
    const sim = await simulate({ limits: { sts: limits } });
    const provider = createSts(stsConfig.parse(sim.configs.sts['openai-realtime']), {});
    const options = { input: TELEPHONE, output: TELEPHONE, language: 'en', instructions: '', tools: [], history: [] };
    const failure = await new Promise((error) => {
      const link = closeAtEnd(provider.open(options, { alive() {}, ready: () => link.respond('Hello.'), error }));
    });
    expect(failure).toMatchObject({ ...LIMITED, retryAfterMs: 60_000 });
  },
);
