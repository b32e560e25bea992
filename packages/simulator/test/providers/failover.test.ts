import { ProviderRegistry } from '@trunkline/providers';
import { chat, create, listen, openVoice, quiet, simulate, speak, speech, until } from './rig.ts';

/** For providers that hang. A healthy one must not miss them, even on a busy machine. */
const DEADLINES = { sttMs: 2000, llmMs: 2000, ttsMs: 2000 };

async function pair(stage, { first = {}, second = {}, names = [], deadlines = DEADLINES } = {}) {
  const sims = [await simulate(first), await simulate(second)];
  const providers = sims.map((sim, i) =>
    create[stage]({ ...(sim.configs[stage][names[i]] ?? sim.agent[stage]), name: ['first', 'second'][i] }),
  );
  const health = {};
  const board = new ProviderRegistry(deadlines, { healthChanged: (_stage, name, state) => (health[name] = state) });
  return { first: sims[0], second: sims[1], board, health, provider: board.withFailover(stage, providers) };
}

const NEVER = { sttMs: 60_000, llmMs: 60_000, ttsMs: 60_000 };
const FAULTS = [
  { kind: 'dead' },
  { kind: 'hung' },
  { kind: 'half-open' },
  { kind: 'status', status: 503 },
  { kind: 'close', code: 1008 },
];

for (const fault of FAULTS) {
  const deadlines = ['hung', 'half-open'].includes(fault.kind) ? DEADLINES : NEVER;
  test.concurrent(`with the first provider's fault ${fault.kind}, the second transcribes the whole question`, async () => {
    const utterances = [];
    const { first, provider } = await pair('stt', {
      second: { onUtterance: (utterance) => utterances.push(utterance) },
      deadlines,
    });
    first.setFault('stt', fault);
    const call = listen(provider);
    call.say(1200);
    await until(() => call.finals.length > 0);
    expect(utterances).toMatchObject([{ speechMs: 1200, complete: true }]);
    expect(call.stream.servedBy).toBe('second');
    expect(call.failovers).toMatchObject([{ stage: 'stt', from: 'first', to: 'second' }]);
    expect(call.errors).toEqual([]);
  });

  test.concurrent(`with the first provider's fault ${fault.kind}, the second answers`, async () => {
    const { first, provider } = await pair('llm', { second: { reply: () => 'From the second.' }, deadlines });
    first.setFault('llm', fault);
    expect(await chat(provider)).toMatchObject({ text: 'From the second.', servedBy: 'second' });
    await until(() => first.counters.llm.open === 0);
  });

  test.concurrent(`with the first provider's fault ${fault.kind}, the second speaks the whole reply`, async () => {
    const { first, provider } = await pair('tts', { deadlines });
    first.setFault('tts', fault);
    const voice = openVoice(provider);
    const sentences = [speak(voice, 'Ten chars.'), speak(voice, 'Ten again.', true)];
    for (const sentence of sentences) {
      expect(await sentence.ended).toBe('done');
      expect([sentence.bytes, sentence.utterance.servedBy]).toEqual([600 * 8, 'second']);
    }
    expect(first.counters.tts.connections).toBeLessThanOrEqual(3);
  });
}

test.concurrent('STT: loses no audio and repeats no words when a provider dies in mid-speech', async () => {
  const transcript = ({ speechMs }) => `spoke ${speechMs}`;
  const { first, provider } = await pair('stt', { first: { transcript }, second: { transcript }, deadlines: NEVER });
  const call = listen(provider);
  call.say(400);
  await until(() => call.finals.length === 1);
  call.stream.speechStarted();
  call.stream.write(speech(1200));
  await until(() => call.transcripts.at(-1).text === 'spoke');
  first.setFault('stt', { kind: 'dead' });
  call.stream.write(speech(600));
  call.stream.write(quiet(200));
  call.stream.finalize();
  await until(() => call.finals.length === 2);
  expect(call.finals).toEqual(['spoke 400', 'spoke 1800']);
  expect(call.transcripts.at(-1).audioEndMs).toBe(2600);
});

test.concurrent('STT: notices a hang that begins between two questions', async () => {
  const { first, provider } = await pair('stt', {
    second: { transcript: () => 'second' },
    names: ['assemblyai', 'openai'],
  });
  const call = listen(provider);
  call.say(400);
  await until(() => call.finals.length === 1);
  first.setFault('stt', { kind: 'hung' });
  call.say(400);
  await until(() => call.finals.length === 2);
  expect(call.finals[1]).toBe('second');
});

test.concurrent('STT: does not blame a provider that finds no words in noise', async () => {
  const transcript = ({ speechMs }) => (speechMs > 200 ? 'words' : '');
  const { second, provider, health } = await pair('stt', {
    first: { transcript },
    second: { transcript },
    names: ['assemblyai'],
  });
  const call = listen(provider);
  call.say(100);
  await until(() => second.counters.stt.requests === 1);
  second.setFault('stt', { kind: 'hung' });
  call.say(400);
  await until(() => call.finals.length === 1 && second.counters.stt.open === 0);
  expect([call.stream.servedBy, health.first, call.failovers]).toEqual(['first', 'healthy', []]);
});

test.concurrent('STT: a live call returns to the first choice once it has healed', async () => {
  const { first, second, provider } = await pair('stt', { deadlines: NEVER });
  first.setFault('stt', { kind: 'dead' });
  const call = listen(provider);
  let asked = 0;
  const ask = async () => {
    call.say(200);
    asked++;
    await until(() => call.finals.length >= asked);
    return call.stream.servedBy;
  };
  expect(await ask()).toBe('second');
  first.setFault('stt', undefined);
  await until(async () => (await ask()) === 'first');
  await until(() => second.counters.stt.open === 0);
  expect(call.finals).toHaveLength(asked);
});

test.concurrent('STT: a lone provider that closes after each handshake gets three attempts', async () => {
  const sim = await simulate();
  sim.setFault('stt', { kind: 'close', code: 1011, reason: 'NET-0000' });
  const call = listen(new ProviderRegistry().withFailover('stt', [create.stt(sim.agent.stt)]));
  await until(() => call.errors.length > 0);
  expect(call.errors[0].message).toBe('deepgram: closed the connection (1011 NET-0000)');
  expect(sim.counters.stt.connections).toBe(3);
});

test.concurrent('STT: a lone provider that hangs ends in an error', async () => {
  const sim = await simulate();
  sim.setFault('stt', { kind: 'hung' });
  const call = listen(new ProviderRegistry({ sttMs: 100 }).withFailover('stt', [create.stt(sim.agent.stt)]));
  call.say(400);
  await until(() => call.errors.length > 0);
  expect(call.errors[0].message).toMatch(/no answer/);
});

test.concurrent('STT: a call refused at the connection limit disturbs no other, and gets the next free seat', async () => {
  const sim = await simulate({ maxConnections: 1 });
  const provider = new ProviderRegistry(NEVER).withFailover('stt', [create.stt(sim.agent.stt)]);
  const early = listen(provider);
  await until(() => sim.counters.stt.open === 1);
  const late = listen(provider);
  late.say(400);
  await until(() => sim.counters.stt.refused >= 3);
  early.say(400);
  await until(() => early.finals.length === 1);
  early.stream.close();
  await until(() => late.finals.length === 1);
  expect([early.errors, late.errors]).toEqual([[], []]);
});

test.concurrent('STT: a live call leaves a provider that is switched off, at its next question', async () => {
  const { first, board, provider } = await pair('stt', { deadlines: NEVER });
  const call = listen(provider);
  await until(() => first.counters.stt.open === 1);
  board.switchOff(['stt:first']);
  call.say(400);
  await until(() => call.finals.length === 1 && first.counters.stt.open === 0);
  expect([call.stream.servedBy, first.counters.stt.requests]).toEqual(['second', 0]);
});

const LONG = Array.from({ length: 200 }, (_, i) => `w${i}`).join(' ');

test.concurrent('LLM: a reply that is cut off goes on without a repeat, even if the next model starts again', async () => {
  const requests = [];
  const { first, provider } = await pair('llm', {
    first: { reply: () => LONG },
    second: { reply: () => LONG, onChat: (request) => requests.push(request) },
    deadlines: NEVER,
  });
  const answer = await chat(provider, {}, (text) => text.endsWith('w2') && first.setFault('llm', { kind: 'dead' }));
  expect(answer).toMatchObject({ text: LONG, servedBy: 'second' });
  expect(requests[0].messages[1]).toMatchObject({ role: 'assistant', content: expect.stringMatching(/^w0 w1 w2/) });
});

test.concurrent('LLM: a stall in mid-reply counts as a hang', async () => {
  const { first, provider } = await pair('llm', {
    first: { reply: () => LONG },
    second: { reply: () => 'the rest.' },
  });
  const { text } = await chat(provider, {}, (soFar) => soFar.endsWith('w2') && first.setFault('llm', { kind: 'hung' }));
  expect(text).toMatch(/^w0 w1 w2( w\d+)* the rest\.$/);
});

test.concurrent('LLM: after one failure no request waits for a deadline, and after five the provider is left alone', async () => {
  const { first, provider, health } = await pair('llm', { deadlines: NEVER });
  first.setFault('llm', { kind: 'status', status: 500 });
  await chat(provider);
  expect(health.first).toBe('doubted');
  first.setFault('llm', { kind: 'hung' });
  for (let i = 0; i < 4; i++) expect((await chat(provider)).servedBy).toBe('second');
  first.setFault('llm', { kind: 'dead' });
  await until(() => health.first === 'down');
  first.setFault('llm', undefined);
  const { requests } = first.counters.llm;
  await chat(provider);
  expect(first.counters.llm.requests).toBe(requests);

  await until(async () => (await chat(provider)) && health.first === 'healthy');
  await until(async () => (await chat(provider)).servedBy === 'first');
});

test.concurrent('LLM: a fatal error is not retried, and is fatal only when every provider gave one', async () => {
  const { first, second, provider } = await pair('llm', { deadlines: NEVER });
  first.setFault('llm', { kind: 'status', status: 401 });
  second.setFault('llm', { kind: 'status', status: 503 });
  await expect(chat(provider)).rejects.toMatchObject({
    fatal: false,
    message: expect.stringMatching(/^first: the API key.*; second: HTTP 503/),
  });
  expect([first.counters.llm.refused, second.counters.llm.refused]).toEqual([1, 3]);
  second.setFault('llm', { kind: 'status', status: 429, body: '{"error":{"code":"insufficient_quota"}}' });
  await expect(chat(provider)).rejects.toMatchObject({ fatal: true });
});

test.concurrent('LLM: retry-after is waited out if short, and ends the attempts if long', async () => {
  const sim = await simulate();
  const provider = new ProviderRegistry(NEVER).withFailover('llm', [create.llm(sim.agent.llm)]);
  sim.setFault('llm', { kind: 'status', status: 429, retryAfterSeconds: 30 });
  await expect(chat(provider)).rejects.toThrow('HTTP 429');
  expect(sim.counters.llm.refused).toBe(1);
  sim.setFault('llm', { kind: 'status', status: 429, retryAfterSeconds: 1 });
  const startedAt = performance.now();
  const answer = chat(provider);
  await until(() => sim.counters.llm.refused >= 2);
  sim.setFault('llm', undefined);
  await answer;
  expect(performance.now() - startedAt).toBeGreaterThan(1000);
});

test.concurrent('LLM: with every provider switched off, nothing is requested', async () => {
  const { first, second, board, provider } = await pair('llm');
  board.switchOff(['first', 'llm:second']);
  await expect(chat(provider)).rejects.toThrow('first: switched off; second: switched off');
  expect(first.counters.llm.connections + second.counters.llm.connections).toBe(0);
});

const WORDS = Array.from({ length: 60 }, (_, i) => `word${i}`);

test.concurrent.each(['cartesia', 'elevenlabs'])(
  'TTS: a sentence that %s leaves goes on at its first undelivered word',
  async (name) => {
    const first = await simulate();
    const spoken = [];
    const second = await simulate({ onSpeak: (text) => spoken.push(text) });
    const list = [first.configs.tts[name], second.agent.tts].map(create.tts);
    const sentence = speak(openVoice(new ProviderRegistry(NEVER).withFailover('tts', list)), WORDS.join(' '));
    await until(() => sentence.bytes > 8000);
    first.setFault('tts', { kind: 'dead' });
    expect(await sentence.ended).toBe('done');
    expect(WORDS.join(' ').endsWith(` ${spoken[0]}`)).toBe(true);
    expect(sentence.words.map(({ text }) => text)).toEqual(WORDS);
    const starts = sentence.words.map(({ startMs }) => startMs);
    expect(starts).toEqual(starts.toSorted((a, b) => a - b));
    // At most the word that was cut is said again.
    expect(sentence.bytes / 8 - 60 * WORDS.join(' ').length).toBeLessThanOrEqual(2 * 60 * 'word10 '.length);
  },
);

test.concurrent('TTS: a backup of another format is converted', async () => {
  const { first, provider } = await pair('tts', { names: ['cartesia', 'openai'], deadlines: NEVER });
  first.setFault('tts', { kind: 'dead' });
  const sentence = speak(openVoice(provider), 'Ten chars.');
  await sentence.ended;
  expect(sentence.bytes).toBe(600 * 8);
});

test.concurrent('TTS: a barge-in requests none of the sentences that wait, and a hang-up frees the sockets', async () => {
  const { first, provider } = await pair('tts', { deadlines: NEVER });
  const voice = openVoice(provider);
  const sentences = [speak(voice, WORDS.join(' ')), speak(voice, 'Two.', true), speak(voice, 'Three.', true)];
  await until(() => sentences[0].bytes > 0);
  for (const { utterance } of sentences) utterance.cancel();
  expect(await speak(voice, 'Next reply.').ended).toBe('done');
  voice.close();
  await until(() => first.counters.tts.open === 0);
  expect(first.counters.tts).toMatchObject({ requests: 2, aborted: 1, connections: 1 });
});

test.concurrent('STT: noise that got no words is not kept for the next provider', async () => {
  const utterances = [];
  const { first, provider } = await pair('stt', {
    first: { transcript: () => '' },
    second: { onUtterance: ({ speechMs }) => utterances.push(speechMs) },
    names: ['flux'],
    deadlines: NEVER,
  });
  const call = listen(provider);
  call.say(100);
  call.stream.write(quiet(3000));
  await until(() => call.transcripts.some(({ audioEndMs }) => audioEndMs > 3000));
  first.setFault('stt', { kind: 'dead' });
  call.stream.write(quiet(20));
  call.say(400);
  await until(() => call.finals.length > 0);
  expect(utterances).toEqual([400]);
});
