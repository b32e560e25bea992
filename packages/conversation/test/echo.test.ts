import { TELEPHONE } from '@trunkline/audio';
import { VAD_WINDOW_MS } from '@trunkline/core';
import { EchoDetector } from '../src/input/echo.ts';
import { hum } from '../src/testing/fake-audio.ts';

const DELAY_WINDOWS = 4;
const GAIN = 0.2;
const LOUD = 0.3;
const playedIn = (window) => (window < 0 ? 0 : [0.05, 0.2, 0.1, 0.25, 0.15][window % 5]);

/** A line whose echo is known by now. The function plays one more window, and judges what came back. */
function echoingLine() {
  const echo = new EchoDetector();
  let window = 0;
  const next = ({ level = GAIN * playedIn(window - DELAY_WINDOWS), probability = 1, speaking = false } = {}) => {
    const at = window * VAD_WINDOW_MS;
    echo.played(TELEPHONE, hum(TELEPHONE, VAD_WINDOW_MS, playedIn(window++)), at);
    return echo.callerProbability(level, probability, at, speaking);
  };
  while (window < 60) next();
  expect(echo.echoing).toBe(true);
  return next;
}

test("two windows in which a caller's speech sinks under the echo are still theirs, and a third is not", () => {
  const next = echoingLine();
  expect(next({ level: LOUD })).toBe(1);
  expect([1, 2, 3].map(() => next({ speaking: true }))).toEqual([1, 1, 0]);
});

test('a click does not make the echo after it speech', () => {
  const next = echoingLine();
  next({ level: LOUD });
  expect(next()).toBe(0);
});

test('a loud sound over echo is not the caller unless the VAD is sure', () => {
  expect(echoingLine()({ level: LOUD, probability: 0.8, speaking: true })).toBe(0);
  expect(new EchoDetector().callerProbability(LOUD, 0.8, 0, false)).toBe(0.8);
});
