const SLOT_MS = 2;

/** One timer for thousands of events a second. An action runs up to a slot late, and never early. */
export class TimerWheel {
  readonly #slots = new Map<number, (() => void)[]>();
  readonly #timer = setInterval(() => this.#turn(), SLOT_MS);
  #next = Math.floor(performance.now() / SLOT_MS);

  /** `dueMs` is on the scale of `performance.now()`. */
  at(dueMs: number, action: () => void): void {
    const slot = Math.max(Math.ceil(dueMs / SLOT_MS), this.#next);
    const actions = this.#slots.get(slot);
    if (actions) actions.push(action);
    else this.#slots.set(slot, [action]);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #turn(): void {
    const last = Math.floor(performance.now() / SLOT_MS);
    while (this.#next <= last) {
      const actions = this.#slots.get(this.#next);
      this.#slots.delete(this.#next++);
      if (actions) for (const action of actions) action();
    }
  }
}
