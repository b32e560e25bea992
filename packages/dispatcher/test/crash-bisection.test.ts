import fc from 'fast-check';
import { bisectCrash, CRASH_WINDOW_MS } from '../src/calls/crash-bisection.ts';

const makeCalls = (toolsRunning) =>
  toolsRunning.map((toolRunning) => ({ toolRunning, urgency: 0, crashes: { count: 0, lastAt: 0 } }));

/** Crashes whichever worker holds the culprit until a call is ended. */
function hunt(calls, culprit) {
  let worker = { calls, quarantined: false };
  for (let crashes = 1; crashes < 100; crashes++) {
    const verdict = bisectCrash(worker.calls, worker.quarantined, crashes * 1000);
    if (verdict.culprit) return { ended: verdict.culprit, crashes };
    const quarantined = verdict.isolate.includes(culprit);
    worker = { quarantined, calls: worker.calls.filter((call) => verdict.isolate.includes(call) === quarantined) };
  }
}

test('the call that crashes workers is the one ended, whoever else is running a tool', () => {
  fc.assert(
    fc.property(
      fc.array(fc.boolean(), { minLength: 1, maxLength: 400, size: 'max' }),
      fc.nat(),
      (toolsRunning, pick) => {
        const calls = makeCalls(toolsRunning);
        const culprit = calls[pick % calls.length];
        const { ended, crashes } = hunt(calls, culprit);
        expect(ended).toBe(culprit);
        expect(crashes).toBeLessThanOrEqual(Math.ceil(Math.log2(calls.length)) + 5);
      },
    ),
    { seed: 1 },
  );
});

test('the only call with a tool running is found in three crashes', () => {
  const calls = makeCalls(Array.from({ length: 200 }, (_, index) => index === 150));
  expect(hunt(calls, calls[150]).crashes).toBe(3);
});

test('crashes far apart put nobody under suspicion', () => {
  const calls = makeCalls([false]);
  for (let crash = 0; crash < 5; crash++)
    expect(bisectCrash(calls, false, crash * CRASH_WINDOW_MS)).toEqual({ isolate: [] });
});

test('kills from outside point to a call only when they come quickly', () => {
  const calls = makeCalls([false]);
  const isolated = [0, 8000, 16_000, 17_000].map((at) => bisectCrash(calls, false, at, true).isolate.length);
  expect(isolated).toEqual([0, 0, 0, 1]);
});
