import { readFileSync } from 'node:fs';
import { jest } from '@jest/globals';
import { Admission } from '../src/calls/admission.ts';
import { MAX_WAIT_MS, StartPacer } from '../src/calls/start-pacer.ts';
import { CallCap } from '../src/workers/call-cap.ts';

const STEP_MS = 200;

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/**
 * Offers `perSecond` calls for a minute to a worker whose calls each need `cost` cores, and 6 ms to start. Returns the
 * share of the core that the calls which it took go on needing.
 */
async function fill(cost, { perSecond = 25, unbuffered = false } = {}) {
  const [cap, pacer] = [new CallCap(), new StartPacer()];
  let [seated, calls] = [0, 0];
  pacer.update({ workers: 1, calls, busy: 0, startsPerSecond: cap.startsPerSecond, lagMs: 0 });
  for (let ms = 0; ms < 60_000; ms += STEP_MS) {
    const before = calls;
    for (let offer = 0; offer < (perSecond * STEP_MS) / 1000 && seated < cap.calls && !pacer.isFull(); offer++) {
      seated++;
      void pacer.wait().then(() => (calls < cap.calls ? calls++ : seated--));
    }
    await jest.advanceTimersByTimeAsync(STEP_MS);
    const wanted = 0.05 + calls * cost + ((calls - before) * 6) / STEP_MS;
    const busy = Math.min(1, wanted);
    pacer.update({ workers: 1, calls, busy, startsPerSecond: cap.startsPerSecond, lagMs: wanted > 0.95 ? 20 : 0 });
    cap.add({ calls, busy, unbuffered }, STEP_MS);
  }
  return 0.05 + calls * cost;
}

const BURSTS = [0.0008, 0.0015, 0.003].map((cost) => [cost, 300]);
const RAMPS = [0.0008, 0.0015, 0.003, 0.006].map((cost) => [cost, 25]);

test.each([...RAMPS, ...BURSTS])(
  'calls of %d cores each, offered at %d a second, use over three quarters of a worker and less than all of it',
  async (cost, perSecond) => {
    const used = await fill(cost, { perSecond });
    expect(used).toBeGreaterThan(0.75);
    expect(used).toBeLessThan(1);
  },
);

test('calls without a buffer are left more room', async () => {
  expect(await fill(0.001, { unbuffered: true })).toBeLessThan(await fill(0.001));
});

test('an idle node assumes a few hundred calls, and one that a few calls keep busy still takes some', () => {
  const cap = new CallCap();
  expect(cap.calls).toBeGreaterThan(300);
  for (let step = 0; step < 100; step++) cap.add({ calls: 2, busy: 1, unbuffered: false }, STEP_MS);
  expect(cap.calls).toBe(20);
  for (let step = 0; step < 100; step++) cap.add({ calls: 2, busy: 0.03, unbuffered: false }, STEP_MS);
  expect(cap.calls).toBeGreaterThan(300);
});

const HALF_BUSY = { workers: 1, calls: 300, busy: 0.5, startsPerSecond: 100, lagMs: 0 };
const SATURATED = { ...HALF_BUSY, busy: 1, lagMs: 30 };

async function startsInASecond(samples) {
  const pacer = new StartPacer();
  for (const sample of samples) pacer.update(sample);
  let started = 0;
  for (let call = 0; call < 200; call++) void pacer.wait().then(() => started++);
  await jest.advanceTimersByTimeAsync(1000);
  return started;
}

test('calls start as fast as the spare CPU allows, and slowly once the calls under way wait for it', async () => {
  expect(await startsInASecond([])).toBe(200);
  expect(await startsInASecond([HALF_BUSY])).toBeCloseTo(100, -1);
  expect(await startsInASecond(Array(10).fill(SATURATED))).toBeCloseTo(9, -1);
  expect(await startsInASecond([...Array(10).fill(SATURATED), ...Array(25).fill(HALF_BUSY)])).toBeCloseTo(100, -1);
});

function saturatedAdmission(measuresCap) {
  const worker = { state: 'ready', callIds: new Set() };
  const fleet = {
    generation: { workers: 1, measuresCap, agents: new Map() },
    callsPerWorker: 500,
    all: () => [worker],
  };
  const admission = new Admission(fleet, { size: 0 }, { peers: () => [], takeSeats: async () => true });
  admission.start();
  for (let step = 0; step < 10; step++) admission.pacer.update(SATURATED);
  const decisions = [];
  const offer = (count, request) => {
    for (let call = 0; call < count; call++) {
      const id = `${decisions.length}-${call}`;
      void admission.admit({ call: { id }, via: 'webhook', begun: false, ...request }).then((d) => decisions.push(d));
    }
  };
  return { admission, fleet, offer, count: (decision) => decisions.filter((each) => each === decision).length };
}

test('in a burst, callers ring for up to 2 s, the rest are refused at once, and a call under way never waits', async () => {
  const { offer, count } = saturatedAdmission(true);
  offer(100);
  await jest.advanceTimersByTimeAsync(0);
  expect([count('here'), count('full')]).toEqual([4, 90]);
  offer(1, { begun: true });
  await jest.advanceTimersByTimeAsync(0);
  expect(count('here')).toBe(5);
  await jest.advanceTimersByTimeAsync(2000);
  expect(count('here')).toBe(11);
});

test('near the cap fewer callers ring, so that none is refused late when the cap falls a little', async () => {
  const { fleet, offer, count } = saturatedAdmission(true);
  fleet.callsPerWorker = 10;
  for (let call = 0; call < 10; call++) {
    offer(1, { call: { id: `call ${call}` } });
    await jest.advanceTimersByTimeAsync(0);
  }
  expect([count('here'), count('full')]).toEqual([4, 3]);
  fleet.callsPerWorker = 7;
  await jest.advanceTimersByTimeAsync(MAX_WAIT_MS);
  expect([count('here'), count('full')]).toEqual([7, 3]);
});

test('under a cap that the config sets, no call waits or is refused', async () => {
  const { offer, count } = saturatedAdmission(false);
  offer(100);
  await jest.advanceTimersByTimeAsync(0);
  expect(count('here')).toBe(100);
});

test('a node with no calls keeps its seats, whatever else uses its CPU', () => {
  const cap = new CallCap();
  const { calls } = cap;
  for (let step = 0; step < 100; step++) cap.add({ calls: 0, busy: 0.7, unbuffered: false }, STEP_MS);
  expect(cap.calls).toBe(calls);
  expect(cap.startsPerSecond).toBeGreaterThan(5);
});

test('callers who are still ringing when a drain begins are not taken', async () => {
  const { admission, offer, count } = saturatedAdmission(true);
  offer(10);
  await jest.advanceTimersByTimeAsync(0);
  admission.drain();
  await jest.advanceTimersByTimeAsync(MAX_WAIT_MS);
  expect([count('here'), count('draining')]).toEqual([4, 6]);
});

test('the shipped proxy waits for a webhook longer than a call may wait to start', () => {
  const config = readFileSync(new URL('../../../infra/haproxy.cfg', import.meta.url), 'utf8');
  expect(Number(/timeout server (\d+)ms/.exec(config)[1])).toBeGreaterThanOrEqual(MAX_WAIT_MS + 500);
});
