import { readProcessStat } from '@trunkline/protocol';
import { HANG_CHECK_MS, HangDetector } from '../src/workers/hang-detector.ts';

/** How long a worker may stay silent when it is runnable or not, and gets `share` of a core. */
function msUntilHung(runnable, share) {
  let elapsedMs = 0;
  const detector = new HangDetector(() => ({ runnable, cpuMs: elapsedMs * share }));
  do elapsedMs += HANG_CHECK_MS;
  while (!detector.isHung());
  return elapsedMs;
}

test('a spinning loop is found within 2 s, even on a core that it shares', () => {
  expect([msUntilHung(true, 1), msUntilHung(true, 0.3)]).toEqual([1500, 1900]);
});

test('so is one that sleeps in a synchronous call', () => {
  expect(msUntilHung(false, 0)).toBe(1500);
});

test('a worker that only waits for a core gets 10 s', () => {
  expect(msUntilHung(true, 0.01)).toBe(10_000);
});

test('each message starts the count again', () => {
  const detector = new HangDetector(() => undefined);
  for (let round = 0; round < 5; round++) {
    expect(Array.from({ length: 14 }, () => detector.isHung())).not.toContain(true);
    detector.reset();
  }
});

test('reads a real process', () => {
  expect(readProcessStat(process.pid, process.pid)).toEqual(
    process.platform === 'linux'
      ? expect.objectContaining({ runnable: true, cpuMs: expect.any(Number), parent: process.ppid })
      : undefined,
  );
});
