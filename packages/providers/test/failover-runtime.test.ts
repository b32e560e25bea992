// Failover on an injected clock, with conversions that deliver late, as the audio pool's do.
import { byteLengthOf, durationMs, pcm16, silence, TELEPHONE } from '@trunkline/audio';
import { ProviderError } from '@trunkline/core';
import { AudioInput } from '../../conversation/src/input/audio-input.ts';
import { fakeAudioWork, hum } from '../../conversation/src/testing/fake-audio.ts';
import { FakeClock } from '../../conversation/src/testing/fake-clock.ts';
import { ProviderRegistry } from '../src/index.ts';

const WIDE = pcm16(16_000);

function setUp() {
  const clock = new FakeClock();
  const conversions = [];
  const audio = {
    ...fakeAudioWork,
    convert(from, to, onAudio) {
      conversions.push([from, to]);
      return fakeAudioWork.convert(from, to, onAudio);
    },
  };
  return {
    clock,
    audio,
    conversions,
    registry: new ProviderRegistry(undefined, {}, { clock, audio, random: () => 0 }),
  };
}

function silentStt(name, format) {
  const stt = {
    name,
    local: false,
    alwaysAnswers: true,
    heardMs: 0,
    finalizedAtMs: undefined,
    formatFor: () => format,
    open: () => ({
      write: (audio) => (stt.heardMs += durationMs(format, audio.length)),
      finalize: () => (stt.finalizedAtMs = stt.heardMs),
      close() {},
    }),
  };
  return stt;
}

test("a backup STT is given the speech from the call's buffer, converted, before it is asked to finish", async () => {
  const { clock, audio, conversions, registry } = setUp();
  const [first, second] = [silentStt('first', TELEPHONE), silentStt('second', WIDE)];
  const input = new AudioInput({ clock, audio, line: { input: TELEPHONE }, report() {} }, { add() {} });
  input.use({ stt: registry.withFailover('stt', [first, second]), turnTaking: { speechThreshold: 0.5 } });
  const play = async (frame, ms) => {
    for (let passedMs = 0; passedMs < ms; passedMs += 20) {
      input.hear(frame);
      input.tick(clock.now());
      await clock.advance(20);
    }
  };
  await play(silence(TELEPHONE, 20), 5000);
  await play(hum(TELEPHONE, 20, 0.3), 2000);
  await play(silence(TELEPHONE, 20), 1100);
  expect([second.heardMs, conversions]).toEqual([0, []]);
  await play(silence(TELEPHONE, 20), 200);
  expect(conversions).toEqual([[TELEPHONE, WIDE]]);
  // The replay holds a second from before the VAD reported speech, the speech, and the silence up to the deadline.
  expect(second.finalizedAtMs).toBeGreaterThan(4000);
  expect(second.finalizedAtMs).toBeLessThan(4300);
  input.close();
  expect(clock.pendingTimers).toBe(0);
});

test('a stream that is given a history replays from it, and keeps no copy', async () => {
  const { clock, registry } = setUp();
  const written = [];
  const open = () => ({ write: (audio) => written.push(audio[0]), finalize() {}, close() {} });
  const list = ['first', 'second'].map((name) => ({ ...silentStt(name, TELEPHONE), open }));
  const stream = registry.withFailover('stt', list).open({ format: TELEPHONE, language: 'en' }, {});
  stream.useHistory({ read: (from, to) => new Uint8Array(to - from).fill(2), dropBefore() {} });
  stream.speechStarted();
  stream.write(new Uint8Array(800).fill(1));
  stream.finalize();
  await clock.advance(1000);
  expect(written).toEqual([1, 2]);
});

test("all of a backup voice's converted audio comes before the end of its sentence", async () => {
  const { clock, registry } = setUp();
  const tts = (name, format, perform) => ({
    name,
    local: false,
    formatFor: () => format,
    open: () => ({ speak: (_text, listener) => ({ cancel: clock.after(10, () => perform(listener)) }), close() {} }),
  });
  const broken = tts('first', TELEPHONE, (listener) => listener.error(new ProviderError('down')));
  const backup = tts('second', WIDE, (listener) => {
    listener.audio(silence(WIDE, 500));
    listener.done();
  });
  let bytes = 0;
  const bytesAtDone = [];
  const listener = { audio: (audio) => (bytes += audio.length), words() {}, done: () => bytesAtDone.push(bytes) };
  registry
    .withFailover('tts', [broken, backup])
    .open({ format: TELEPHONE, language: 'en' })
    .speak('Hi.', listener, false);
  await clock.advance(100);
  expect([bytesAtDone, clock.pendingTimers]).toEqual([[byteLengthOf(TELEPHONE, 500)], 0]);
});

test('each token puts off the deadline of an LLM', async () => {
  const { clock, registry } = setUp();
  const askedAt = [];
  const llm = (name, tokenTimes) => ({
    name,
    local: false,
    complete(_request, onText) {
      askedAt.push(clock.now());
      for (const ms of tokenTimes) clock.after(ms, () => onText('word '));
      return new Promise(() => {});
    },
  });
  const provider = registry.withFailover('llm', [llm('first', [2000, 4000]), llm('second', [])]);
  void provider.complete({ messages: [], tools: [] }, () => {}, new AbortController().signal);
  await clock.advance(7000);
  expect(askedAt).toEqual([0, 6500]);
});
