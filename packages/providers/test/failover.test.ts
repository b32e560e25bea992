import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { ProviderError, systemClock } from '@trunkline/core';
import fc from 'fast-check';
import { CircuitBreaker } from '../src/failover/circuit-breaker.ts';
import { withoutRepeat } from '../src/failover/llm.ts';
import { unspoken } from '../src/failover/unspoken-text.ts';
import { ProviderRegistry } from '../src/index.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const WORDS = ['one', 'two', 'three', 'four', 'five'];

/** How one attempt goes: it gives some words at its own pace, and then finishes, fails or hangs. */
const conduct = fc.record({
  paceMs: fc.constantFrom(1, 300, 1200, 2000),
  words: fc.nat(WORDS.length),
  ending: fc.constantFrom('fail', 'fatal', 'hang', 'throw', 'finish', 'finish'),
});

/** Providers that behave as `conducts` say, one attempt after another. They do not stop when they are told to. */
function cast(count, conducts) {
  const tally = { attempts: 0, running: 0 };
  const perform = (words, onWord, onDone, onError) => {
    const { paceMs, words: limit, ending } = conducts[tally.attempts++] ?? { paceMs: 1, words: 0, ending: 'fail' };
    if (ending === 'throw') throw new Error('thrown');
    const given = ending === 'finish' ? words : words.slice(0, limit);
    for (const [i, word] of given.entries()) setTimeout(() => onWord(word, i), (i + 1) * paceMs);
    const end =
      ending === 'finish' ? onDone : () => onError(new ProviderError('failed', { fatal: ending === 'fatal' }));
    if (ending !== 'hang') setTimeout(end, (given.length + 1) * paceMs);
  };
  const hold = () => {
    tally.running++;
    return () => tally.running--;
  };
  const providers = (methods) =>
    Array.from({ length: count }, () => ({ name: 'p', local: false, formatFor: (line) => line, ...methods }));
  return { tally, perform, hold, providers };
}

const forAnyConduct = (check) =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 3 }), fc.array(conduct, { maxLength: 12 }), async (count, conducts) => {
      await check(cast(count, conducts), conducts);
      expect(jest.getTimerCount()).toBe(0);
    }),
    { seed: 7, numRuns: 150 },
  );

test('whatever its providers do, a completion ends, and says no word twice', () =>
  forAnyConduct(async ({ perform, providers }, conducts) => {
    const complete = (_request, onText) =>
      new Promise((resolve, reject) =>
        perform(
          WORDS,
          (word) => onText(` ${word}`),
          () => resolve({ toolCalls: [] }),
          reject,
        ),
      );
    let text = '';
    let outcome;
    new ProviderRegistry()
      .withFailover('llm', providers({ complete }))
      .complete({ messages: [], tools: [] }, (piece) => (text += piece), new AbortController().signal)
      .then(
        () => (outcome = 'done'),
        (error) => (outcome = error.name),
      );
    await jest.runAllTimersAsync();
    expect(['done', 'ProviderError']).toContain(outcome);
    expect(WORDS.join(' ').startsWith(text.trim())).toBe(true);
    if (outcome === 'done') expect(text.trim()).toBe(WORDS.join(' '));
    if (conducts[0]?.ending === 'finish' && conducts[0].paceMs < 1500) expect(outcome).toBe('done');
  }));

test('whatever its providers do, a sentence ends once, plays each word once, and frees its voices', () =>
  forAnyConduct(async ({ tally, perform, hold, providers }) => {
    const speak = (text, listener) => {
      const words = text.split(' ');
      const onWord = (word, i) => {
        listener.words([{ text: word, startMs: 100 * i, endMs: 100 * (i + 1) }]);
        listener.audio(new Uint8Array(800).fill(WORDS.indexOf(word)));
      };
      perform(words, onWord, listener.done, listener.error);
      return { cancel() {} };
    };
    const voice = new ProviderRegistry()
      .withFailover('tts', providers({ open: () => ({ speak, close: hold() }) }))
      .open({ format: TELEPHONE, language: 'en' });
    const [played, timed, endings] = [[], [], []];
    voice.speak(WORDS.join(' '), {
      audio: (audio) => played.push(WORDS[audio[0]]),
      words: (words) => timed.push(...words),
      done: () => endings.push('done'),
      error: () => endings.push('error'),
    });
    await jest.runAllTimersAsync();
    voice.close();
    expect(endings).toHaveLength(1);
    expect(played).toEqual(endings[0] === 'done' ? WORDS : WORDS.slice(0, played.length));
    expect(timed).toEqual(played.map((text, i) => ({ text, startMs: 100 * i, endMs: 100 * (i + 1) })));
    expect(tally.running).toBe(0);
  }));

test('whatever its providers do, speech is transcribed once or the stream reports an error', () =>
  forAnyConduct(async ({ tally, perform, hold, providers }) => {
    const open = (_options, listener) => {
      const heard = [];
      const onWord = (text, i) =>
        listener.transcript({ text, final: true, endOfSpeech: i === heard.length - 1, audioEndMs: 100 * (i + 1) });
      return {
        write: (audio) => heard.push(WORDS[audio[0]]),
        finalize: () => perform(heard, onWord, () => {}, listener.error),
        close: hold(),
      };
    };
    const [finals, errors] = [[], []];
    const stream = new ProviderRegistry()
      .withFailover('stt', providers({ open, alwaysAnswers: true }))
      .open(
        { format: TELEPHONE, language: 'en' },
        { transcript: (one) => finals.push(one), error: (error) => errors.push(error) },
      );
    stream.speechStarted();
    for (const i of WORDS.keys()) stream.write(new Uint8Array(800).fill(i));
    stream.finalize();
    await jest.runAllTimersAsync();
    stream.close();
    const expected = WORDS.map((text, i) => ({ text, audioEndMs: 100 * (i + 1) }));
    expect(finals).toMatchObject(errors.length > 0 ? expected.slice(0, finals.length) : expected);
    expect(errors.length).toBeLessThanOrEqual(1);
    expect(tally.running).toBe(0);
  }));

/** Two services that report every second. The first has lost `lostMs` of the audio, and with it all the words. */
function callWithLostAudio(lostMs, names = ['first', 'second']) {
  const [opened, words] = [[], []];
  const service = (name) => ({
    name,
    local: false,
    alwaysAnswers: true,
    formatFor: (line) => line,
    open(_options, listener) {
      const deaf = opened.push(name) === 1;
      let heardMs = deaf ? -lostMs : 0;
      const report = (text) =>
        setTimeout(listener.transcript, 10, { text, final: true, endOfSpeech: text !== '', audioEndMs: heardMs });
      return {
        write(audio) {
          heardMs += audio.length / 8;
          if (heardMs > 0 && heardMs % 1000 === 0) report('');
        },
        finalize: () => report(deaf ? '' : 'Hello'),
        close() {},
      };
    },
  });
  const stream = new ProviderRegistry()
    .withFailover('stt', names.map(service))
    .open({ format: TELEPHONE, language: 'en' }, { transcript: ({ text }) => text && words.push(text) });
  const pass = (ms) => {
    for (let passedMs = 0; passedMs < ms; passedMs += 100) {
      stream.write(new Uint8Array(800));
      jest.advanceTimersByTime(100);
    }
  };
  return { stream, pass, opened, words };
}

test.each([2000, 3000, 5000])('a question goes to the next STT if the first lost %d ms around it', (lostMs) => {
  const { stream, pass, words } = callWithLostAudio(lostMs);
  pass(1000);
  stream.speechStarted();
  pass(2000);
  stream.finalize();
  pass(1100);
  expect([words, stream.servedBy]).toEqual([['Hello'], 'second']);
});

test('a question is played again to a lone STT that lost it', () => {
  const { stream, pass, words } = callWithLostAudio(4000, ['only']);
  stream.speechStarted();
  pass(1000);
  stream.finalize();
  pass(4500);
  expect(words).toEqual(['Hello']);
});

test.each([
  [0, ['first']],
  [3000, ['first', 'first']],
])('an STT stream that is %d ms behind in silence leads to the connections %j', (lostMs, connections) => {
  const { pass, opened } = callWithLostAudio(lostMs);
  pass(20_000);
  expect(opened).toEqual(connections);
});

test('the breaker goes by the rate of failures, not their number', () => {
  const breaker = new CircuitBreaker(() => {}, systemClock);
  for (let i = 0; i < 50; i++) {
    for (let j = 0; j < 2; j++) breaker.succeeded();
    breaker.failed(new ProviderError('failed'));
    expect(breaker.health).toBe('doubted');
  }
  for (let i = 0; i < 10; i++) breaker.failed(new ProviderError('failed'));
  expect([breaker.health, breaker.admits]).toEqual(['down', false]);
  jest.advanceTimersByTime(5000);
  expect(breaker.admits).toBe(true);
  breaker.tried();
  expect(breaker.admits).toBe(false);
  breaker.succeeded();
  expect(breaker.health).toBe('healthy');
});

test('a list is local only if all of it is, and the same list gives the same provider', () => {
  const [here, there] = [
    { name: 'a', local: true },
    { name: 'b', local: false },
  ];
  const board = new ProviderRegistry();
  expect([board.withFailover('llm', [here]).local, board.withFailover('llm', [here, there]).local]).toEqual([
    true,
    false,
  ]);
  expect(board.withFailover('llm', [here, there])).toBe(board.withFailover('llm', [here, there]));
});

test.each([
  ['We have a', ['table', ' free.'], ' table free.'],
  ['We have a', ['We', ' have', ' a table.'], ' table.'],
  ['We have a ', ['We', ' are full.'], 'We are full.'],
  ['', [' Hello'], ' Hello'],
])('after %j, the tokens %j add %j', (said, tokens, added) => {
  expect(tokens.map(withoutRepeat(said)).join('')).toBe(added);
});

test.each([
  ['Your table is ready.', 0, 'Your table is ready.'],
  ['Your table is ready.', 800, 'is ready.'],
  ['예약이 완료되었습니다.', 900, '완료되었습니다.'],
  ['ご予約を承りました。', 650, 'を承りました。'],
])('without word times, %j goes on after %d ms at %j', (text, audioMs, rest) => {
  expect(unspoken(text, [], audioMs)).toBe(rest);
});
