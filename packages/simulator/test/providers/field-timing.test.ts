import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { percentiles } from '../../src/load/percentiles.ts';
import { SimulatedRecogniser } from '../../src/providers/recogniser.ts';
import { timingOf } from '../../src/providers/timing.ts';
import { quiet, speech } from './rig.ts';

const SENTENCE = 'I would like to book a table for four.';
const draws = (kind, seed, count) => Array.from({ length: count }, timingOf('llm', { timing: 'field', seed })[kind]);

afterEach(() => jest.useRealTimers());

test.each([
  ['firstTokenMs', 553, 1947],
  ['firstAudioMs', 188, 320],
])('%s has the published median and 95th percentile', (kind, median, tail) => {
  const { p50, p95 } = percentiles(draws(kind, 1, 20_000));
  expect(p50 / median).toBeCloseTo(1, 1);
  expect(p95 / tail).toBeCloseTo(1, 1);
});

test('a seed always gives the same delays, and another gives others', () => {
  expect(draws('firstTokenMs', 7, 5)).toEqual(draws('firstTokenMs', 7, 5));
  expect(draws('firstTokenMs', 7, 5)).not.toEqual(draws('firstTokenMs', 8, 5));
});

/** The results for 2.6 s of speech in real time, each with its time from the end of the speech. */
function recognise(options, finalizeAtMs?) {
  jest.useFakeTimers();
  const endedAt = performance.now() + 2600;
  const at = (dueMs, action) => setTimeout(action, dueMs - performance.now());
  const peer = { script: options, timing: timingOf('stt', options), counters: {}, serial: 0, at };
  const results = [];
  const recogniser = new SimulatedRecogniser(peer, TELEPHONE, 1000, ({ kind, text }) => {
    if (kind !== 'silence') results.push({ kind, text, atMs: performance.now() - endedAt });
  });
  for (let ms = -2580; ms <= 400; ms += 20) {
    jest.advanceTimersByTime(20);
    recogniser.hear(ms <= 0 ? speech(20) : quiet(20));
    if (ms === finalizeAtMs) recogniser.finalize();
  }
  return results;
}

test.each([
  ['field', 100, 150],
  ['field', 240, 250],
  ['field', undefined, 250],
  ['standard', 100, 250],
])('on %s timing with a request to finalize at %s ms, the final result comes at %d ms', (timing, askedMs, atMs) => {
  expect(recognise({ timing }, askedMs).at(-1)).toEqual({ kind: 'final', text: SENTENCE, atMs });
});

test('interim results step by a second from a random phase, so few turns get their last word early', () => {
  const turns = Array.from({ length: 100 }, (_, seed) => recognise({ timing: 'field', seed }).slice(0, -1));
  for (const [first, second] of turns) expect(second.atMs - first.atMs).toBe(1000);
  const early = turns.filter((interims) => interims.at(-1).text === SENTENCE).length;
  expect(early).toBeGreaterThan(10);
  expect(early).toBeLessThan(35);
});

test('the interim result just after speech is sent only if it is asked for', () => {
  const whole = (options) =>
    recognise(options)
      .filter(({ text }) => text === SENTENCE)
      .map(({ atMs }) => atMs);
  expect(whole({})).toEqual([250]);
  expect(whole({ pauseInterim: true })).toEqual([100, 250]);
});
