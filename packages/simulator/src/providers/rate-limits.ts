/**
 * An account's limits in one stage. A session is a WebSocket, and a request is a text to speak or a response on one.
 * An HTTP request counts as both.
 */
export interface RateLimits {
  readonly sessionsPerSecond?: number;
  readonly sessionsPerMinute?: number;
  readonly concurrentSessions?: number | undefined;
  readonly requestsPerMinute?: number;
  readonly concurrentRequests?: number;
}

/** The limits that vendors publish for their plans. */
export const VENDOR_LIMITS = {
  assemblyai: { free: { sessionsPerMinute: 5 }, paid: { sessionsPerMinute: 100 } },
  deepgram: { payAsYouGo: { concurrentSessions: 150 } },
  aura: { payAsYouGo: { concurrentSessions: 45 } },
  cartesia: {
    free: { concurrentRequests: 2, concurrentSessions: 20 },
    pro: { concurrentRequests: 3, concurrentSessions: 30 },
    startup: { concurrentRequests: 5, concurrentSessions: 50 },
    scale: { concurrentRequests: 15, concurrentSessions: 150 },
  },
} as const satisfies Record<string, Record<string, RateLimits>>;

const MINUTE_MS = 60_000;
/** The wait that a refusal advises. A service cannot know when a concurrent request will really end. */
const CONCURRENCY_WAIT_MS = 1000;

/** Counts the sessions or the requests of a stage: those in progress, and those begun in the last minute. */
export class LimitUsage {
  #active = 0;
  readonly #startedAt: number[] = [];

  /** How long it is until one more fits the limits; 0 if it fits now. */
  waitMs(concurrent = Infinity, perMinute = Infinity, perSecond = Infinity): number {
    const full = this.#active >= concurrent ? CONCURRENCY_WAIT_MS : 0;
    return Math.max(full, this.#windowWaitMs(perMinute, MINUTE_MS), this.#windowWaitMs(perSecond, 1000));
  }

  /** Counts a new session or request, and returns the function that ends it. */
  start(): () => void {
    const now = performance.now();
    while ((this.#startedAt[0] ?? now) < now - MINUTE_MS) this.#startedAt.shift();
    this.#startedAt.push(now);
    this.#active++;
    return () => this.#active--;
  }

  #windowWaitMs(limit: number, windowMs: number): number {
    if (limit <= 0) return windowMs;
    const oldest = this.#startedAt.at(-limit);
    return oldest === undefined ? 0 : Math.max(0, oldest + windowMs - performance.now());
  }
}
