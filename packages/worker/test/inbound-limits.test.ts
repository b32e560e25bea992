import { InboundLimits } from '../src/inbound-limits.ts';

function stream(limits, { fromMs = 0, seconds, framesPerTick }) {
  for (let now = fromMs; now < fromMs + seconds * 1000; now += 20) {
    limits.tick(now);
    for (let frame = 0; frame < framesPerTick; frame++) {
      limits.countMessage();
      limits.countAudio(20);
    }
  }
}

test('an hour of real-time audio passes, and so does what piles up in a 10 s stall', () => {
  const limits = new InboundLimits(0);
  stream(limits, { seconds: 3600, framesPerTick: 1 });
  stream(limits, { fromMs: 3_610_000, seconds: 0.02, framesPerTick: 500 });
  expect(limits.timedOut(true)).toBe(false);
});

test('so does what piles up in a hang, a wait for a worker and a slow adoption, one after another', () => {
  const limits = new InboundLimits(0, 40_000);
  stream(limits, { seconds: 0.02, framesPerTick: 35 * 50 });
  stream(limits, { fromMs: 20, seconds: 60, framesPerTick: 1 });
  expect(limits.timedOut(true)).toBe(false);
});

test('however old a call is, a minute is the most that it may send at once', () => {
  const limits = new InboundLimits(0, 3_600_000);
  expect(() => stream(limits, { seconds: 0.02, framesPerTick: 61 * 50 })).toThrow(/faster than real time/);
});

test('audio at twice real time is refused', () => {
  expect(() => stream(new InboundLimits(0), { seconds: 30, framesPerTick: 2 })).toThrow(/faster than real time/);
});

test('a flood of messages is refused', () => {
  const limits = new InboundLimits(0);
  expect(() => Array.from({ length: 2001 }, () => limits.countMessage())).toThrow(/messages a second/);
});

test('so are far fewer large ones', () => {
  const limits = new InboundLimits(0);
  const send = () => {
    limits.countMessage();
    limits.countBytes(60_000);
  };
  Array.from({ length: 67 }, send);
  expect(send).toThrow(/messages a second/);
});

test('a peer gets 10 s to start its stream, and 30 s of saying nothing after that', () => {
  const limits = new InboundLimits(0);
  limits.tick(10_001);
  expect([limits.timedOut(false), limits.timedOut(true)]).toEqual([true, false]);
  limits.tick(30_001);
  expect(limits.timedOut(true)).toBe(true);
});
