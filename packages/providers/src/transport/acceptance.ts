import type { ProviderError } from '@trunkline/core';

/** Tracks whether a service has accepted a session, and settles the promises that wait for it to do so. */
export class Acceptance {
  readonly #waiters: { resolve(): void; reject(error: ProviderError): void }[] = [];
  #accepted = false;
  #endReason: ProviderError | undefined;

  get accepted(): boolean {
    return this.#accepted;
  }

  /** Whether a promise of `wait` is still pending. */
  get awaited(): boolean {
    return this.#waiters.length > 0;
  }

  /** If the answer is not known yet, `probe` is called to get one. A promise that it returns settles this wait too. */
  wait(probe: () => Promise<void> | void): Promise<void> {
    if (this.#endReason) return Promise.reject(this.#endReason);
    if (this.#accepted) return Promise.resolve();
    return new Promise((resolve, reject) => {
      this.#waiters.push({ resolve, reject });
      probe()?.then(resolve, reject);
    });
  }

  accept(): void {
    this.#accepted = true;
    for (const { resolve } of this.#waiters.splice(0)) resolve();
  }

  /** A new session has begun, which the service must accept in its turn. */
  reset(): void {
    this.#accepted = false;
  }

  /** Rejects the pending waits and all later ones. */
  end(reason: ProviderError): void {
    this.#endReason = reason;
    for (const { reject } of this.#waiters.splice(0)) reject(reason);
  }
}
