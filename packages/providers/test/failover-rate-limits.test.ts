import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { ProviderError } from '@trunkline/core';
import { ProviderRegistry } from '../src/index.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const OPTIONS = { format: TELEPHONE, language: 'en' };
const limit = (retryAfterMs) => new ProviderError('HTTP 429', { rateLimited: true, retryAfterMs });
const WRONG_KEY = new ProviderError('wrong key', { fatal: true });

/** A provider for any stage. It answers after `delayMs`, with `refusal` while that is set. */
function service(name, refusal) {
  const self = { name, local: false, refusal, delayMs: 50, triedAt: [], heardMs: [], formatFor: (line) => line };
  const answer = () => {
    const { refusal } = self;
    self.triedAt.push(performance.now());
    return new Promise((resolve, reject) => setTimeout(() => (refusal ? reject(refusal) : resolve()), self.delayMs));
  };
  self.complete = async (_request, onText) => {
    await answer();
    onText(name);
    return { toolCalls: [] };
  };
  self.open = (_options, listener) => {
    const opening = answer();
    let bytes = 0;
    opening.catch((error) => listener?.error(error));
    const once = (action, failed = () => {}) => void opening.then(action, failed);
    const transcribe = () => {
      self.heardMs.push(bytes / 8);
      if (!self.mute) listener.transcript({ text: name, final: true, endOfSpeech: true });
    };
    return {
      accepted: () => opening,
      write: (audio) => (bytes += audio.length),
      finalize: () => once(transcribe),
      speak(_text, { audio, done, error }) {
        once(() => [audio(new Uint8Array(800)), done()], error);
        return { cancel() {} };
      },
      close() {},
    };
  };
  return self;
}

function behindFailover(stage, ...services) {
  const health = [];
  const board = new ProviderRegistry(undefined, { healthChanged: (_stage, _name, state) => health.push(state) });
  const provider = board.withFailover(stage, services);
  return { provider, changes: () => health.slice(services.length) };
}

/** What the promise has come to after `ms`: its value, its error, or 'pending'. */
async function after(ms, promise) {
  let outcome = 'pending';
  const keep = (value) => (outcome = value);
  promise.then(keep, keep);
  await jest.advanceTimersByTimeAsync(ms);
  return outcome;
}

const chat = (llm, request) =>
  llm.complete({ messages: [], tools: [], ...request }, () => {}, new AbortController().signal);

function listen(stt) {
  const [words, errors] = [[], []];
  const stream = stt.open(OPTIONS, {
    transcript: ({ text }) => words.push(text),
    error: (error) => errors.push(error),
  });
  const say = (ms) => {
    stream.speechStarted();
    stream.write(new Uint8Array(8 * ms));
    stream.finalize();
  };
  return { stream, say, words, errors };
}

describe.each(['stt', 'tts'])('the acceptance of a new %s connection', (stage) => {
  const open = (...services) =>
    behindFailover(stage, ...services).provider.open(OPTIONS, { transcript() {}, error() {} });

  test('waits for the service, and asks no backup', async () => {
    const [first, second] = [service('first'), service('second')];
    const accepted = open(first, second).accepted();
    expect([await after(49, accepted), await after(1, accepted)]).toEqual(['pending', undefined]);
    expect([first.triedAt.length, second.triedAt.length]).toEqual([1, 0]);
  });

  test('is immediate for an adapter that cannot tell', async () => {
    const silent = { ...service('first'), open: () => ({ write() {}, close() {} }) };
    expect(await after(0, open(silent).accepted())).toBeUndefined();
  });

  test('comes from the backup once the first has failed', async () => {
    const accepted = open(service('first', WRONG_KEY), service('second')).accepted();
    expect([await after(99, accepted), await after(1, accepted)]).toEqual(['pending', undefined]);
  });

  test('fails at once on a rate limit, although a backup could serve', async () => {
    const accepted = open(service('first', limit(3000)), service('second')).accepted();
    expect(await after(50, accepted)).toMatchObject({ rateLimited: true, retryAfterMs: 3000, fatal: false });
  });

  test("fails for as long as another call's Retry-After lasts", async () => {
    const { provider } = behindFailover(stage, service('first', limit(3000)), service('second'));
    const accepted = () => provider.open(OPTIONS, {}).accepted();
    await after(1050, accepted());
    expect(await after(0, accepted())).toMatchObject({ rateLimited: true, retryAfterMs: 2000 });
  });

  test.each([
    [WRONG_KEY, true],
    [new ProviderError('HTTP 503'), false],
  ])('fails with the cause when no provider is left (%s)', async (refusal, fatal) => {
    const error = await after(2000, open(service('first', refusal)).accepted());
    expect(error).toMatchObject({ message: refusal.message, fatal, rateLimited: false });
  });

  test('fails when the connection is closed first, and leaves no timer', async () => {
    const connection = open(service('first', new ProviderError('HTTP 503')));
    const accepted = connection.accepted();
    await after(60, accepted);
    connection.close();
    expect((await after(0, accepted)).message).toMatch(/closed/);
    expect(jest.getTimerCount()).toBe(0);
  });
});

describe('a rate limit', () => {
  test.each([3000, undefined])('of a lone LLM is waited out (Retry-After: %s)', async (retryAfterMs) => {
    const model = service('only', limit(retryAfterMs));
    const { provider, changes } = behindFailover('llm', model);
    const answer = chat(provider);
    expect(await after(6000, answer)).toBe('pending');
    model.refusal = undefined;
    expect(await after(3400, answer)).toMatchObject({ servedBy: 'only' });
    expect(model.triedAt[1] - model.triedAt[0]).toBeGreaterThanOrEqual(retryAfterMs ?? 250);
    expect(changes()).toEqual([]);
  });

  test.each([
    [undefined, undefined, 10_200],
    [3000, 2000, 60],
    [30_000, undefined, 60],
  ])('with Retry-After %s and a limit of %s ends the request within %d ms', async (retryAfterMs, maxWaitMs, ms) => {
    const { provider } = behindFailover('llm', service('only', limit(retryAfterMs)));
    expect(await after(ms, chat(provider, { maxWaitMs }))).toMatchObject({
      rateLimited: true,
      fatal: false,
      retryAfterMs,
    });
  });

  test('sends work to the backup at once, and back when Retry-After has passed', async () => {
    const first = service('first', limit(3000));
    const { provider, changes } = behindFailover('llm', first, service('second'));
    expect(await after(100, chat(provider))).toMatchObject({ servedBy: 'second' });
    first.refusal = undefined;
    expect(await after(3000, chat(provider))).toMatchObject({ servedBy: 'second' });
    expect(await after(50, chat(provider))).toMatchObject({ servedBy: 'first' });
    expect([first.triedAt.length, changes()]).toEqual([2, []]);
  });

  test('of a lone voice is waited out', async () => {
    const voice = service('only', limit());
    const { provider } = behindFailover('tts', voice);
    const spoken = new Promise((done, error) =>
      provider.open(OPTIONS).speak('Hi.', { audio() {}, done, error }, false),
    );
    expect(await after(6000, spoken)).toBe('pending');
    voice.refusal = undefined;
    expect(await after(2200, spoken)).toBeUndefined();
  });

  test('of STT harms no silent caller, whose retries thin out and spread', async () => {
    const stt = service('only', limit());
    const { provider, changes } = behindFailover('stt', stt);
    const calls = Array.from({ length: 200 }, () => listen(provider));
    await jest.advanceTimersByTimeAsync(60_000);
    stt.triedAt.length = 0;
    await jest.advanceTimersByTimeAsync(30_000);
    expect(stt.triedAt.length).toBeLessThanOrEqual(200 * 4);
    expect(new Set(stt.triedAt.map((at) => Math.floor(at / 1000))).size).toBeGreaterThan(20);
    expect([calls.flatMap(({ errors }) => errors), changes()]).toEqual([[], []]);
  });

  test('of STT is retried sooner once the caller speaks, and their words are kept', async () => {
    const stt = service('only', limit());
    const call = listen(behindFailover('stt', stt).provider);
    await jest.advanceTimersByTimeAsync(60_000);
    expect(call.stream.delay).toBeUndefined();
    call.say(300);
    await jest.advanceTimersByTimeAsync(5000);
    expect(call.stream.delay).toBe('HTTP 429');
    stt.refusal = undefined;
    await jest.advanceTimersByTimeAsync(2200);
    expect([call.words, stt.heardMs, call.stream.delay]).toEqual([['only'], [300], undefined]);
  });
});

test("an empty reply goes to the backup, and says nothing of the provider's health", async () => {
  const refusal = new ProviderError('refusal', { emptyReply: true });
  const second = service('second');
  const { provider, changes } = behindFailover('llm', service('first', refusal), second);
  expect(await after(100, chat(provider))).toMatchObject({ servedBy: 'second' });
  second.refusal = refusal;
  expect(await after(3000, chat(provider))).toMatchObject({ emptyReply: true, message: 'refusal; refusal' });
  expect(changes()).toEqual([]);
});

describe('a late answer', () => {
  test("changes a provider's health only when it is the second in a row", async () => {
    const first = service('first');
    const { provider, changes } = behindFailover('llm', first, service('second'));
    const servedBy = async (delayMs) => {
      first.delayMs = delayMs;
      return (await after(3000, chat(provider))).servedBy;
    };
    expect([await servedBy(2400), await servedBy(2700), await servedBy(500), await servedBy(2700)]).toEqual([
      'first',
      'second',
      'first',
      'second',
    ]);
    expect(changes()).toEqual([]);
    await servedBy(2700);
    expect(changes()).not.toEqual([]);
  });

  test('of a lone LLM is asked for a second time', async () => {
    const model = Object.assign(service('only'), { delayMs: 1e6 });
    const answer = chat(behindFailover('llm', model).provider);
    model.delayMs = 50;
    expect(await after(5050, answer)).toMatchObject({ servedBy: 'only' });
  });

  test('of a model that takes 9 s to load is not cut off', async () => {
    const { provider } = behindFailover('llm', Object.assign(service('only'), { delayMs: 9000 }));
    expect(await after(9000, chat(provider))).toMatchObject({ servedBy: 'only' });
  });

  test.each([
    [300, 1, undefined],
    [1500, 2, expect.stringMatching(/no transcript/)],
  ])('to a sound of %d ms, from an STT that ignores noise, takes %d connections', async (ms, connections, delay) => {
    const stt = Object.assign(service('only'), { mute: true });
    const call = listen(behindFailover('stt', stt).provider);
    call.say(ms);
    await jest.advanceTimersByTimeAsync(2000);
    expect(call.stream.delay).toEqual(delay);
    await jest.advanceTimersByTimeAsync(7000);
    expect([stt.triedAt.length, call.stream.delay, call.errors]).toEqual([connections, undefined, []]);
  });
});
