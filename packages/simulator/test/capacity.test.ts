import fc from 'fast-check';
import { faultsOf, searchCapacity } from '../src/load/capacity.ts';
import { htmlReport } from '../src/load/html-report.ts';
import { percentiles } from '../src/load/percentiles.ts';
import { describeCapacity } from '../src/load/text-report.ts';

const SEARCH = { startAt: 10, maxCalls: 5000, growth: 2 };
const clean = { refused: 0, failed: 0, dropped: 0, unanswered: 0, gappedReplies: 0, replies: 200 };
const level = (calls, changes = {}) => ({
  ...clean,
  calls,
  responseMs: percentiles([600]),
  harness: { bottleneck: false, busyShare: 0.2 },
  ...changes,
});
const slow = { responseMs: percentiles([701]) };
const failingPast = (limit, changes) => async (calls) => level(calls, calls > limit ? changes : {});

test('percentiles are by nearest rank', () => {
  const values = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect(percentiles(values)).toEqual({ count: 200, p50: 100, p95: 190, p99: 198, max: 200 });
});

test.each([
  [{ responseMs: percentiles([700]), gappedReplies: 1 }, []],
  [slow, ["p95 response 101 ms above one call's"]],
  [{ gappedReplies: 2 }, ['gaps in 2 of 200']],
  [{ dropped: 1, unanswered: 3 }, ['1 dropped', '3 unanswered']],
  [{ responseMs: undefined, replies: 0 }, ['no replies']],
])('the limits judge %j', (changes, faults) => {
  expect(faultsOf(level(100, changes), 600)).toEqual(faults);
});

test('the search ends on a level that it measured, at most 7% under the limit', async () => {
  const limits = fc.tuple(fc.integer({ min: 1, max: 4999 }), fc.integer({ min: 1, max: 600 }));
  const property = fc.asyncProperty(limits, async ([limit, startAt]) => {
    const { calls, levels, limitedBy } = await searchCapacity(failingPast(limit, slow), { ...SEARCH, startAt });
    expect(calls).toBeLessThanOrEqual(limit);
    expect(calls * 1.07).toBeGreaterThanOrEqual(limit);
    expect(levels.find((each) => each.calls === calls).faults).toEqual([]);
    expect(new Set(levels.map((each) => each.calls)).size).toBe(levels.length);
    expect(limitedBy).toBe('server');
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  [200, { refused: 5 }, /raise the cap/],
  [200, { harness: { bottleneck: true } }, /harness fell behind/],
  [9000, {}, /search ended/],
])('a limit that is not the server is named (%i, %j)', async (limit, changes, caveat) => {
  const [finding, note] = describeCapacity(await searchCapacity(failingPast(limit, changes), SEARCH));
  expect(finding).toMatch(/^Capacity: at least/);
  expect(note).toMatch(caveat);
});

test('a bot that fails one call is not tried with more', async () => {
  const capacity = await searchCapacity(failingPast(0, { failed: 1, responseMs: undefined }), SEARCH);
  expect(capacity).toMatchObject({ calls: 0, levels: [{ calls: 1 }] });
  expect(htmlReport(capacity, { target: 'bot', date: new Date(0) })).not.toMatch(/NaN|undefined|Infinity/);
});

test('a harness that falls behind with one call is named as the cause', async () => {
  const capacity = await searchCapacity(failingPast(0, { harness: { bottleneck: true } }), SEARCH);
  expect(describeCapacity(capacity).join()).toMatch(/The harness fell behind/);
});

test('one stall of the harness does not end the search', async () => {
  let runs = 0;
  const measure = async (calls) =>
    ++runs === 3 ? level(calls, { harness: { bottleneck: true } }) : failingPast(80, slow)(calls);
  expect(await searchCapacity(measure, SEARCH)).toMatchObject({ calls: 80, limitedBy: 'server' });
});

test('a search that starts a little too high does not fall far', async () => {
  const { calls, levels } = await searchCapacity(failingPast(90, slow), { ...SEARCH, startAt: 100, growth: 1.25 });
  expect(calls).toBe(90);
  expect(levels.map((each) => each.calls)).toEqual([1, 80, 90, 95, 100]);
});

test('the report recommends 75% a worker, loads nothing, and keeps its target as text', async () => {
  const capacity = await searchCapacity(failingPast(320, slow), SEARCH);
  const html = htmlReport(capacity, { target: '<script>', workers: 2, date: new Date(0) });
  expect(html).toContain('<h1>Capacity: 320 calls</h1>');
  expect(html).toContain('maxCallsPerWorker: 120');
  expect(html).toContain('<svg');
  expect(html).not.toMatch(/<script|src=|href=|url\(|NaN|undefined/);
});
