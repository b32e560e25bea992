import { type Connecting, type Provider, ProviderError } from '@trunkline/core';
import type { Attempt, HedgedRequest } from './hedged-request.ts';
import type { ProviderList } from './provider-list.ts';

/**
 * Implements `Connecting.accepted` for a list of providers, by waiting for the primary attempt's connection. A rate
 * limit counts as a refusal even where a backup could serve, so that a restart slows down instead of loading the
 * backup.
 */
export class ConnectionCheck<P extends Provider> {
  readonly #list: ProviderList<P>;
  readonly #connections = new WeakMap<Attempt<P>, Connecting>();
  #refusal: ProviderError | undefined;
  #wake: (() => void) | undefined;
  #outcome: Promise<void> | undefined;

  constructor(list: ProviderList<P>) {
    this.#list = list;
  }

  /** The connections are not asked before this call, so the check costs nothing in a call that is not being moved. */
  wait(hedged: HedgedRequest<P>): Promise<void> {
    this.#outcome ??= this.#follow(hedged);
    return this.#outcome;
  }

  opened(attempt: Attempt<P>, connection: Connecting): void {
    this.#connections.set(attempt, connection);
    this.#wake?.();
  }

  /** An attempt has ended, so another one may now be the primary. */
  stopped(): void {
    this.#wake?.();
  }

  refuse(error: ProviderError): void {
    this.#refusal ??= error;
    this.#wake?.();
  }

  closed(): void {
    if (this.#wake) this.refuse(new ProviderError('The connection was closed before its service accepted it'));
  }

  async #follow(hedged: HedgedRequest<P>): Promise<void> {
    const list = this.#list;
    this.#refusal ??= list.entries.find((entry) => !list.isSwitchedOff(entry))?.breaker.rateLimit;
    while (!this.#refusal) {
      const { primary } = hedged;
      const connection = primary && this.#connections.get(primary);
      const accepted = await new Promise<boolean>((resolve) => {
        this.#wake = () => resolve(false);
        if (!connection) return;
        (async () => connection.accepted?.())().then(
          () => resolve(true),
          (error) => hedged.fail(primary, error),
        );
      });
      this.#wake = undefined;
      if (accepted && !this.#refusal && hedged.primary === primary) return;
    }
    throw this.#refusal;
  }
}
