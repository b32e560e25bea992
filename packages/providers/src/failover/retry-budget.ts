import { backoffMs, type Provider, type ProviderError } from '@trunkline/core';
import type { FailoverRuntime, ListedProvider, ProviderList } from './provider-list.ts';

const FAILURE_WINDOW_MS = 5000;
const MAX_FAILURES = 3;
const FAILURE_BACKOFF = { firstMs: 200, factor: 5, maxMs: 1000, jitter: 0.5 };
/** The longest wait after a rate limit is short while a caller waits for the work. */
const RATE_LIMIT_BACKOFF = {
  urgent: { firstMs: 500, maxMs: 2000, jitter: 0.5 },
  idle: { firstMs: 500, maxMs: 15_000, jitter: 0.5 },
};
/** Vendors count their limits by the minute. */
const RATE_LIMIT_WINDOW_MS = 60_000;
/** Calls that were given the same `Retry-After` return within this long after it. */
const RETRY_AFTER_SPREAD_MS = 250;

/**
 * Counts one connection's failures with one provider, and sets the wait before a retry. The budget stops a connection
 * from retrying for ever while other calls keep the shared circuit breaker healthy.
 */
class RetryBudget {
  lastError: ProviderError | undefined;
  #count = 0;
  #lastAt = Number.NEGATIVE_INFINITY;
  #rateLimits = 0;
  #rateLimitedAt = Number.NEGATIVE_INFINITY;
  readonly #retryAt = { urgent: 0, idle: 0 };
  readonly #runtime: FailoverRuntime;

  constructor(runtime: FailoverRuntime) {
    this.#runtime = runtime;
  }

  /** Rate limits are not counted here, since they do not show that the provider is broken. */
  get recentFailures(): number {
    return this.#runtime.clock.now() - this.#lastAt < FAILURE_WINDOW_MS ? this.#count : 0;
  }

  get recentRateLimits(): number {
    return this.#runtime.clock.now() - this.#rateLimitedAt < RATE_LIMIT_WINDOW_MS ? this.#rateLimits : 0;
  }

  get exhausted(): boolean {
    return this.recentFailures >= MAX_FAILURES;
  }

  /** How long the next attempt has to wait. `idle` says that no caller is waiting for it. */
  waitMs(idle = false): number {
    return Math.max(0, this.#retryAt[idle ? 'idle' : 'urgent'] - this.#runtime.clock.now());
  }

  /** Records a failure. Three time-outs cannot fit in the window, so time-outs add up however far apart they are. */
  add(error: ProviderError, timedOut: boolean): void {
    const { rateLimited, retryAfterMs } = error;
    const now = this.#runtime.clock.now();
    this.lastError = error;
    if (rateLimited) {
      this.#rateLimits = this.recentRateLimits + 1;
      this.#rateLimitedAt = now;
    } else {
      this.#count = (timedOut ? this.#count : this.recentFailures) + 1;
      this.#lastAt = now;
    }
    const chance = this.#runtime.random();
    const askedMs = retryAfterMs ? retryAfterMs + chance * RETRY_AFTER_SPREAD_MS : 0;
    for (const pace of ['urgent', 'idle'] as const) {
      let ownMs = 0;
      if (rateLimited) ownMs = backoffMs(RATE_LIMIT_BACKOFF[pace], this.#rateLimits - 1, () => chance);
      else if (!this.exhausted) ownMs = backoffMs(FAILURE_BACKOFF, this.#count - 1, () => chance);
      this.#retryAt[pace] = now + Math.max(ownMs, askedMs);
    }
  }

  clear(): void {
    this.#count = this.#rateLimits = 0;
  }
}

/** Ranks the providers for one connection: a call's STT stream, its voice, or one LLM request. */
export class ProviderRanking<P extends Provider> {
  readonly list: ProviderList<P>;
  readonly #budgets = new Map<ListedProvider<P>, RetryBudget>();

  constructor(list: ProviderList<P>) {
    this.list = list;
  }

  budget(entry: ListedProvider<P>): RetryBudget {
    const budget = this.#budgets.get(entry) ?? new RetryBudget(this.list);
    this.#budgets.set(entry, budget);
    return budget;
  }

  /** Lists the best provider first. A provider that is down comes last, since trying it is better than silence. */
  ranked(): ListedProvider<P>[] {
    const penalty = (entry: ListedProvider<P>) =>
      2 * this.budget(entry).recentFailures + (entry.breaker.admits ? 0 : 1);
    return this.list.entries
      .filter((entry) => !this.list.isSwitchedOff(entry) && !this.budget(entry).exhausted)
      .sort((a, b) => penalty(a) - penalty(b));
  }

  /** The provider that is likely to do the next work, and so worth connecting to. */
  likely(): ListedProvider<P> | undefined {
    const ranked = this.ranked();
    return ranked.find(({ breaker }) => breaker.health === 'healthy') ?? ranked[0];
  }
}
