/** In case the dispatcher is too busy to send the rest of a crowd. */
const MAX_WAIT_MS = 250;
/** Then the loop turns, so that the first calls' connections can get on. */
const BATCH_SIZE = 8;

/**
 * Holds back a dead worker's calls until all their sockets are here. Sockets cross one for each
 * turn of the loop, and turns are long once calls are starting.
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
