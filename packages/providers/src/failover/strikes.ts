import type { ProviderError } from '@trunkline/core';

const STRIKE_WINDOW_MS = 5000;
const MAX_STRIKES = 3;
/** The waits before the second and third attempts on one provider. */
const BACKOFF_MS = [200, 1000];
/** The wait after a rate limit doubles up to a cap, which is low while a caller waits for the work. */
const RATE_LIMIT_BACKOFF_MS = { first: 500, urgent: 2000, idle: 15_000 };
/** Vendors count their limits by the minute. */
const RATE_LIMIT_WINDOW_MS = 60_000;
/** Calls that were given the same `Retry-After` return within this long after it. */
const RETRY_AFTER_SPREAD_MS = 250;

/** One connection's own record of a provider. It keeps the connection from looping, whatever the breaker says. */
export class Strikes {
  lastError: ProviderError | undefined;
  #count = 0;
  #lastAt = Number.NEGATIVE_INFINITY;
  #rateLimits = 0;
  #rateLimitedAt = Number.NEGATIVE_INFINITY;
  readonly #retryAt = { urgent: 0, idle: 0 };

  /** Rate limits are not counted, since they say nothing of whether the provider works. */
  get recent(): number {
    return performance.now() - this.#lastAt < STRIKE_WINDOW_MS ? this.#count : 0;
  }

  get recentRateLimits(): number {
    return performance.now() - this.#rateLimitedAt < RATE_LIMIT_WINDOW_MS ? this.#rateLimits : 0;
  }

  get out(): boolean {
    return this.recent >= MAX_STRIKES;
  }

  /** How long the next attempt has to wait. `idle` says that no caller is waiting for it. */
  waitMs(idle = false): number {
    return Math.max(0, this.#retryAt[idle ? 'idle' : 'urgent'] - performance.now());
  }

  /** Time-outs are too slow for three to fit the window, so they add up however far apart they are. */
  add(error: ProviderError, timedOut: boolean): void {
    const { rateLimited, retryAfterMs } = error;
    const now = performance.now();
    this.lastError = error;
    let backoffMs: number;
    if (rateLimited) {
      this.#rateLimits = this.recentRateLimits + 1;
      this.#rateLimitedAt = now;
      backoffMs = RATE_LIMIT_BACKOFF_MS.first * 2 ** (this.#rateLimits - 1);
    } else {
      this.#count = (timedOut ? this.#count : this.recent) + 1;
      this.#lastAt = now;
      backoffMs = BACKOFF_MS[this.#count - 1] ?? 0;
    }
    // Calls that lost a service together must not return together.
    const jitter = Math.random();
    const askedMs = retryAfterMs ? retryAfterMs + jitter * RETRY_AFTER_SPREAD_MS : 0;
    for (const pace of ['urgent', 'idle'] as const) {
      const ownMs = (Math.min(backoffMs, RATE_LIMIT_BACKOFF_MS[pace]) * (1 + jitter)) / 2;
      this.#retryAt[pace] = now + Math.max(ownMs, askedMs);
    }
  }

  clear(): void {
    this.#count = this.#rateLimits = 0;
  }
}
