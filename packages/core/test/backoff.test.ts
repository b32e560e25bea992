import { backoffMs } from '../src/backoff.ts';

test('the delay grows by its factor up to the cap, however many retries there were', () => {
  const delays = (policy) => [0, 1, 2, 5000].map((retry) => backoffMs(policy, retry));
  expect(delays({ firstMs: 100, maxMs: 1000 })).toEqual([100, 200, 400, 1000]);
  expect(delays({ firstMs: 200, maxMs: 1000, factor: 5 })).toEqual([200, 1000, 1000, 1000]);
  expect(delays({ firstMs: 100, maxMs: 1000, factor: 'linear' })).toEqual([100, 200, 300, 1000]);
});

test('jitter takes at most its share off the capped delay', () => {
  const policy = { firstMs: 500, maxMs: 2000, jitter: 0.5 };
  expect([0, 0.5, 1].map((draw) => backoffMs(policy, 3, () => draw))).toEqual([1000, 1500, 2000]);
});
