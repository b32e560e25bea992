/** A missing chunk is given up once this many later ones wait. */
const MAX_WAITING = 3;

/** Delivers numbered chunks in order. A chunk that arrives in order, as nearly all do, is not delayed. */
export class ReorderBuffer {
  readonly #deliver: (payload: string) => void;
  readonly #waiting = new Map<number, string>();
  #next: number | undefined;

  constructor(deliver: (payload: string) => void) {
    this.#deliver = deliver;
  }

  push(chunk: number, payload: string): void {
    this.#next ??= chunk;
    if (chunk < this.#next) return;
    if (chunk === this.#next) {
      this.#next++;
      this.#deliver(payload);
    } else if (this.#waiting.set(chunk, payload).size > MAX_WAITING) this.#next = Math.min(...this.#waiting.keys());

    for (let due = this.#waiting.get(this.#next); due !== undefined; due = this.#waiting.get(this.#next)) {
      this.#waiting.delete(this.#next++);
      this.#deliver(due);
    }
  }
}
