import type { ProviderError } from '@trunkline/conversation';

const STRIKE_WINDOW_MS = 5000;
const MAX_STRIKES = 3;
/** The waits before the second and third attempts on one provider. */
const BACKOFF_MS = [200, 1000];
/** A caller does not wait longer than this for a provider that asks for time. */
const MAX_WAIT_MS = 2000;

/** One connection's own record of a provider. It keeps the connection from looping, whatever the breaker says. */
export class Strikes {
  #count = 0;
  #lastAt = Number.NEGATIVE_INFINITY;
  #retryAt = 0;

  get recent(): number {
    return performance.now() - this.#lastAt < STRIKE_WINDOW_MS ? this.#count : 0;
  }

  get waitMs(): number {
    return Math.max(0, this.#retryAt - performance.now());
  }

  get out(): boolean {
    return this.recent >= MAX_STRIKES || this.waitMs > MAX_WAIT_MS;
  }

  /** Time-outs are too slow for three to fit the window, so they add up however far apart they are. */
  add(error: ProviderError, timedOut: boolean): void {
    this.#count = (timedOut ? this.#count : this.recent) + 1;
    this.#lastAt = performance.now();
    // Calls that lost a service together must not return together.
    const backoffMs = (BACKOFF_MS[this.#count - 1] ?? 0) * (0.5 + Math.random() / 2);
    this.#retryAt = this.#lastAt + Math.max(backoffMs, error.retryAfterMs ?? 0);
  }

  clear(): void {
    this.#count = 0;
  }
}
