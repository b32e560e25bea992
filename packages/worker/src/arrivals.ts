/** With no new socket for this long, the last of a crowd has come. */
const LULL_MS = 4;
const MAX_WAIT_MS = 80;
/** Then the loop turns, so that the first calls' connections can get on. */
const STARTS_A_TURN = 8;

/**
 * Holds back a crowd of adopted calls until all their sockets are here. Sockets cross one for each
 * turn of the loop, and turns are long once calls are starting.
 */
export class Arrivals {
  readonly #starts = new Map<string, () => void>();
  #lull: NodeJS.Timeout | undefined;
  #firstAt = 0;

  add(callId: string, start: () => void): void {
    this.start(callId);
    if (this.#starts.size === 0) this.#firstAt = performance.now();
    this.#starts.set(callId, start);
    if (performance.now() - this.#firstAt > MAX_WAIT_MS) return;
    clearTimeout(this.#lull);
    this.#lull = setTimeout(() => this.#startSome(), LULL_MS);
  }

  /** Starts the call now, if it is waiting. */
  start(callId: string): void {
    const start = this.#starts.get(callId);
    this.#starts.delete(callId);
    start?.();
  }

  startAll(): void {
    for (const callId of this.#starts.keys()) this.start(callId);
  }

  #startSome(): void {
    const next = [...this.#starts.keys()].slice(0, STARTS_A_TURN);
    if (this.#starts.size > next.length) setImmediate(() => this.#startSome());
    for (const callId of next) this.start(callId);
  }
}
