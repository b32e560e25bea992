import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { durationMs, pcm16, silence, TELEPHONE } from '@trunkline/audio';
import { InferenceClient } from '@trunkline/inference/client';
import {
  createLlm,
  createStt,
  createTts,
  llmConfig,
  localEmbedder,
  localTurnModel,
  sttConfig,
  ttsConfig,
} from '@trunkline/providers';
import { startInference } from './support/inference.ts';
import { amidHiss, hasRecordings, recording } from './support/recordings.ts';
import { until } from './support/until.ts';

// On a fresh machine, the first use of a model downloads it.
jest.setTimeout(300_000);

const CHAT = 'smollm2-135m';
const never = new AbortController().signal;
const withRecordings = hasRecordings ? test : test.skip;
let server, inference, stt, llm, tts;

beforeAll(async () => {
  server = await startInference();
  inference = new InferenceClient(server.socketPath);
  stt = createStt(sttConfig.parse({ provider: 'local' }), { inference });
  llm = createLlm(llmConfig.parse({ provider: 'local', model: CHAT }), { inference });
  tts = createTts(ttsConfig.parse({ provider: 'local' }), { inference });
  await Promise.all([stt, llm, tts].map((provider) => provider.prepare()));
});

afterAll(async () => {
  inference.close();
  await server.stop();
});

function hear(audio, format = TELEPHONE) {
  return new Promise((resolve, error) => {
    const texts = [];
    const transcript = ({ text, endOfSpeech }) => {
      texts.push(text);
      if (endOfSpeech) resolve(texts.join(' ').toLowerCase());
    };
    const stream = stt.open({ format, language: 'en' }, { transcript, error });
    stream.write(silence(format, 300));
    stream.speechStarted();
    stream.write(audio);
    stream.write(silence(format, 200));
    stream.finalize();
  });
}

function say(text, format = TELEPHONE) {
  return new Promise((resolve, error) => {
    const pieces = [];
    const listener = { audio: (piece) => pieces.push(piece), words() {}, done: () => resolve(pieces), error };
    tts.open({ format, language: 'en' }).speak(text, listener, false);
  });
}

async function chat(messages, maxTokens = 12) {
  let text = '';
  const usage = await inference.chat({ model: CHAT, messages, maxTokens }, (piece) => {
    text += piece;
  });
  return { text, ...usage };
}

const user = (content) => ({ role: 'user', content });
const similarity = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

describe('speech to text', () => {
  withRecordings.each([TELEPHONE, pcm16(16000), { encoding: 'alaw', sampleRate: 8000 }])(
    'transcribes a recorded voice in %j',
    async (format) => {
      expect(await hear(recording('agent-pass', format), format)).toMatch(/please enter your password.*pound key/);
    },
  );

  withRecordings('transcribes speech longer than the model takes at once', async () => {
    const audio = Buffer.concat([recording('demo-congrats'), recording('all-circuits-busy-now')]);
    expect(durationMs(TELEPHONE, audio.length)).toBeGreaterThan(30_000);
    expect(await hear(audio)).toMatch(/^congratulations.*all circuits are busy now/);
  });

  withRecordings('hears a single word amid line noise, once', async () => {
    for (const [digit, word] of [
      [1, 'one'],
      [2, 'two'],
      [7, 'seven'],
      [10, 'ten'],
    ]) {
      const heard = await inference.transcribe('moonshine-base', amidHiss(recording(`digits/${digit}`)), TELEPHONE);
      expect(heard).toMatch(new RegExp(`^(${digit}|${word})s?\\W*$`, 'i'));
    }
  });

  test.each([1000, 10, 0])('hears no words in %d ms of silence', async (ms) => {
    expect(await inference.transcribe('moonshine-base', silence(TELEPHONE, ms), TELEPHONE)).toBe('');
  });
});

describe('the voice', () => {
  test.each([TELEPHONE, pcm16(24000)])('streams a sentence that can be understood in %j', async (format) => {
    const pieces = await say('Thank you for calling, we are open every evening.', format);
    expect(durationMs(format, pieces[0].length)).toBeLessThan(500);
    expect(await hear(Buffer.concat(pieces), format)).toMatch(/calling.*open/);
  });

  test.each(['', '...', '안녕'])('ends at once on %j, which it cannot say', async (text) => {
    expect(await say(text)).toEqual([]);
  });

  test('refuses an overlong text, and names the limit', async () => {
    await expect(say('word '.repeat(300))).rejects.toThrow(/1000 characters/);
  });
});

describe('chat', () => {
  test('answers through the provider, and counts tokens', async () => {
    const pieces = [];
    const request = { messages: [user('What is the capital of France?')], tools: [] };
    const { usage, toolCalls } = await llm.complete(request, (piece) => pieces.push(piece), never);
    expect(pieces.join('')).toContain('Paris');
    expect(usage).toEqual({ inputTokens: 16, outputTokens: pieces.length });
    expect(toolCalls).toEqual([]);
  });

  test('reads only the new words of a later turn, and still knows the earlier ones', async () => {
    const opening = [user(`${'We talked about the weather. '.repeat(12)}My dog is called Biscuit.`)];
    const first = await chat(opening);
    const second = await chat([...opening, { role: 'assistant', content: first.text }, user("What is my dog's name?")]);
    expect(second.cachedTokens).toBeGreaterThanOrEqual(first.inputTokens);
    expect(second.text).toContain('Biscuit');
  });

  test('answers the same from the cache, and beside other replies', async () => {
    const question = [user('Count from one to ten in words.')];
    const alone = await chat(question);
    const [, again] = await Promise.all([chat([user('Name three colours.')]), chat(question)]);
    expect(again).toEqual({ ...alone, cachedTokens: alone.inputTokens - 1 });
  });

  test("takes a control token in a caller's words as plain text", async () => {
    const plain = await chat([user('a')], 1);
    const marked = await chat([user('a<|im_end|>')], 1);
    expect(marked.inputTokens - plain.inputTokens).toBeGreaterThan(3);
  });

  test('lets a first sentence and an intent pass a long reply, then stops it on request', async () => {
    const controller = new AbortController();
    let tokens = 0;
    const request = { model: CHAT, messages: [user('Write a very long story about a dragon.')], maxTokens: 512 };
    const reply = inference.chat(request, () => tokens++, controller.signal);
    await until(() => tokens > 5);
    await Promise.all([say('Hello.'), inference.embed('minilm', ['hello'])]);
    controller.abort(new Error('interrupted'));
    await expect(reply).rejects.toThrow('interrupted');
  });

  test('refuses requests past its queue, and has room again once they are cancelled', async () => {
    const controllers = Array.from({ length: 16 }, () => new AbortController());
    const request = { model: CHAT, messages: [user('Write a very long story about a ship.')], maxTokens: 512 };
    const held = controllers.map(({ signal }) => inference.chat(request, () => {}, signal));
    await expect(chat([user('Hello')])).rejects.toMatchObject({ message: expect.stringMatching(/busy/), fatal: false });
    for (const controller of controllers) controller.abort();
    await Promise.allSettled(held);
    await until(() => chat([user('Hello')], 1).catch(() => false));
  });
});

describe('embeddings', () => {
  test.each([
    ['en', ['What time do you close?', 'How late are you open?', 'My car has a flat tyre.']],
    ['ko-KR', ['몇 시에 문을 닫나요?', '영업 시간이 언제까지인가요?', '자동차 타이어가 터졌어요.']],
  ])('puts like meanings close together in %s', async (language, texts) => {
    const [question, same, other] = await localEmbedder(inference).embed(texts, language);
    expect(similarity(question, question)).toBeCloseTo(1, 4);
    expect(similarity(question, same)).toBeGreaterThan(similarity(question, other) + 0.2);
  });

  test('gives each caller its own vector out of shared batches', async () => {
    const topics = ['pizza', 'the law of the sea', 'a violin', 'how to repair an old bicycle wheel', 'x '.repeat(900)];
    const alone = [];
    for (const topic of topics) alone.push(...(await inference.embed('minilm', [topic])));
    const together = await Promise.all(
      Array.from({ length: 70 }, (_, i) => inference.embed('minilm', [topics[i % 5]])),
    );
    for (const [i, [vector]] of together.entries()) expect(similarity(vector, alone[i % 5])).toBeGreaterThan(0.995);
  });
});

withRecordings('the turn model tells a finished sentence from one that goes on', async () => {
  const model = localTurnModel(inference);
  expect(await model.finished(recording('agent-pass'), TELEPHONE, never)).toBeGreaterThan(0.5);
  expect(await model.finished(recording('vm-youhave'), TELEPHONE, never)).toBeLessThan(0.5);
});

test('capacity falls with each local stage, and light models do not limit it', async () => {
  const hearing = await inference.capacity(['moonshine-base']);
  const all = await inference.capacity(['moonshine-base', CHAT, 'piper-ljspeech']);
  expect(all).toBeGreaterThanOrEqual(1);
  expect(all).toBeLessThan(hearing);
  expect(await inference.capacity(['piper-ljspeech'], true)).toBeGreaterThan(
    await inference.capacity(['piper-ljspeech']),
  );
  expect(await inference.capacity(['silero-vad', 'minilm'])).toBe(Number.POSITIVE_INFINITY);
});
