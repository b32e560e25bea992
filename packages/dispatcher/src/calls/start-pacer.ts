/** A caller hears this as ringing. It is shorter than the shipped proxy, or any gateway, waits for an answer. */
export const MAX_WAIT_MS = 2000;
/** Past both of these, calls that are under way are waiting for the CPU. */
const SATURATED = { busy: 0.9, lagMs: 10 };
/** For each worker. Calls end at about this rate on a full worker, and their seats must be filled again. */
const MIN_PER_SECOND = 5;
/** This many calls may start at once, so that chance alone seldom makes one wait. */
const BURST = 4;
/** With fewer calls on a worker, whatever keeps it busy is not their starts. */
const MIN_CALLS = 40;

export interface PacingSample {
  readonly workers: number;
  /** The mean number of calls on a worker. */
  readonly calls: number;
  /** The share of the CPU that is in use just now. */
  readonly busy: number;
  /** How many starts a worker has the CPU for. */
  readonly startsPerSecond: number;
  readonly lagMs: number;
}

/**
 * Spreads out the starts of a burst of calls. A start costs as much CPU as several seconds of a call, so a burst that
 * fits under the cap could still starve the calls that are under way.
 */
export class StartPacer {
  #perSecond = Number.POSITIVE_INFINITY;
  #allowance = BURST;
  #refilledAt = 0;
  readonly #waiting: { readonly start: () => void; readonly deadline: number }[] = [];
  #timer: NodeJS.Timeout | undefined;

  get waiting(): number {
    return this.#waiting.length;
  }

  /** Whether one more call would have to wait too long, behind the queue and `others` that are about to join it. */
  isFull(others = 0): boolean {
    return ((this.#waiting.length + others) * 1000) / this.#perSecond >= MAX_WAIT_MS;
  }

  update({ workers, calls, busy, startsPerSecond, lagMs }: PacingSample): void {
    const affordable = workers * startsPerSecond;
    const saturated = busy > SATURATED.busy && lagMs > SATURATED.lagMs;
    const adjusted = saturated ? Math.min(affordable, this.#perSecond) * 0.6 : this.#perSecond * 1.15;
    const perSecond = calls < MIN_CALLS ? affordable : Math.min(affordable, adjusted);
    this.#perSecond = Math.max(workers * MIN_PER_SECOND, perSecond);
  }

  /** Resolves when the call may start. */
  wait(): Promise<void> {
    return new Promise((start) => {
      this.#waiting.push({ start, deadline: performance.now() + MAX_WAIT_MS });
      if (!this.#timer) this.#release();
    });
  }

  #release(): void {
    const now = performance.now();
    const refill = now > this.#refilledAt ? ((now - this.#refilledAt) * this.#perSecond) / 1000 : 0;
    this.#allowance = Math.min(BURST, this.#allowance + refill);
    this.#refilledAt = now;
    while (this.#waiting[0] && (this.#allowance >= 1 || this.#waiting[0].deadline <= now)) {
      this.#allowance = Math.max(0, this.#allowance - 1);
      this.#waiting.shift()?.start();
    }
    const [next] = this.#waiting;
    this.#timer = next && setTimeout(() => this.#release(), Math.min(1000 / this.#perSecond, next.deadline - now));
  }
}
