/** The longest wait for the rest of a dead worker's calls, in case the dispatcher is too busy to send them. */
const MAX_WAIT_MS = 250;
/** The event loop turns after each batch, so that the first calls' provider connections can make progress. */
const BATCH_SIZE = 8;

/**
 * Delays the start of a dead worker's calls until all their sockets have arrived. Node passes one socket for each
 * turn of the event loop, and turns become long once calls are starting.
 */
export class AdoptionQueue {
  readonly #starts = new Map<string, () => void>();
  #deadline: NodeJS.Timeout | undefined;

  add(callId: string, start: () => void): void {
    this.start(callId);
    this.#starts.set(callId, start);
    this.#deadline ??= setTimeout(() => this.startInBatches(), MAX_WAIT_MS);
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

  startInBatches(): void {
    clearTimeout(this.#deadline);
    this.#deadline = undefined;
    const next = [...this.#starts.keys()].slice(0, BATCH_SIZE);
    if (this.#starts.size > next.length) setImmediate(() => this.startInBatches());
    for (const callId of next) this.start(callId);
  }
}
