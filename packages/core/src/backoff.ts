export interface BackoffPolicy {
  /** The delay after the first failure. */
  readonly firstMs: number;
  readonly maxMs: number;
  /** Each delay is this many times the one before. The default is 2. With `linear`, each retry adds `firstMs`. */
  readonly factor?: number | 'linear';
  /** The largest share of a delay that chance takes off, so that clients which failed together do not retry together. */
  readonly jitter?: number;
}

/** The delay before a retry. `retry` counts from 0, and `random` returns a number from 0 to 1. */
export function backoffMs(policy: BackoffPolicy, retry: number, random: () => number = Math.random): number {
  const { firstMs, maxMs, factor = 2, jitter = 0 } = policy;
  const growth = factor === 'linear' ? retry + 1 : factor ** retry;
  return Math.min(firstMs * growth, maxMs) * (1 - jitter + jitter * random());
}
