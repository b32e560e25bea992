import type { SessionHost, Usage } from '@trunkline/core';

/** Sums what a call uses, so that it is reported once a reply and not once a request. */
export class Meter {
  readonly #host: SessionHost;
  #totals: Usage[] = [];

  constructor(host: SessionHost) {
    this.#host = host;
  }

  add(usage: Usage): void {
    if (usage.amount <= 0) return;
    const index = this.#totals.findIndex(({ provider, unit }) => provider === usage.provider && unit === usage.unit);
    const earlier = this.#totals[index];
    if (earlier) this.#totals[index] = { ...usage, amount: earlier.amount + usage.amount };
    else this.#totals.push(usage);
  }

  report(route?: string): void {
    if (this.#totals.length === 0) return;
    this.#host.report({ type: 'usage', usage: this.#totals, ...(route && { route }) });
    this.#totals = [];
  }
}
