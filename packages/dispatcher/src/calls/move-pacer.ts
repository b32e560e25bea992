/** The pause after a provider refuses a connection without saying when to try again. */
const DEFAULT_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 60_000;
const MIN_MOVES_PER_SECOND = 1;
/** After a pause, the rate grows by this much with each move that the providers accept. */
const RECOVERY_PER_MOVE = 0.25;

/** Spaces moves out, since each opens new provider connections and providers limit how fast those may come. */
export class MovePacer {
  #allowance = 0;
  #rate = 0;
  /** The rate that providers have been found to allow. */
  #providersRate = Number.POSITIVE_INFINITY;
  #pausedUntil = 0;

  /** Refills the token bucket for the next `ms`, at no more than `movesPerSecond`. */
  advance(ms: number, movesPerSecond: number): void {
    this.#rate = Math.min(movesPerSecond, this.#providersRate);
    const paused = performance.now() < this.#pausedUntil;
    this.#allowance = paused ? 0 : (this.#allowance % 1) + (this.#rate * ms) / 1000;
  }

  take(): boolean {
    if (this.#allowance < 1) return false;
    this.#allowance--;
    return true;
  }

  accepted(): void {
    this.#providersRate += RECOVERY_PER_MOVE;
  }

  /** Pauses moves. Only the first refusal of a pause halves the rate and returns true, since parallel moves fail too. */
  rateLimited(retryAfterMs = 0): boolean {
    const now = performance.now();
    const first = now >= this.#pausedUntil;
    if (first) this.#providersRate = Math.max(MIN_MOVES_PER_SECOND, this.#rate / 2);
    const pauseMs = Math.min(MAX_PAUSE_MS, Math.max(DEFAULT_PAUSE_MS, retryAfterMs));
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
    return first;
  }

  reset(): void {
    this.#providersRate = Number.POSITIVE_INFINITY;
    this.#pausedUntil = 0;
  }
}
