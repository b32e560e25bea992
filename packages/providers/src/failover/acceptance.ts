import { type Connecting, type Provider, ProviderError } from '@trunkline/core';
import type { Attempt } from './attempt.ts';
import type { Contest } from './contest.ts';
import type { Lineup } from './lineup.ts';

/**
 * Answers `Connecting.accepted` for a list of providers, by following the leader of the contest that connects to them.
 * A rate limit is a refusal even where a backup could serve, so that a restart slows down instead of loading the backup.
 */
export class Acceptance<P extends Provider> {
  readonly #lineup: Lineup<P>;
  readonly #connections = new WeakMap<Attempt<P>, Connecting>();
  #refusal: ProviderError | undefined;
  #wake: (() => void) | undefined;
  #outcome: Promise<void> | undefined;

  constructor(lineup: Lineup<P>) {
    this.#lineup = lineup;
  }

  /** Nothing is asked of the connections before this, so a call that is not being moved pays nothing. */
  wait(contest: Contest<P>): Promise<void> {
    this.#outcome ??= this.#follow(contest);
    return this.#outcome;
  }

  opened(attempt: Attempt<P>, connection: Connecting): void {
    this.#connections.set(attempt, connection);
    this.#wake?.();
  }

  /** An attempt is over, so another may lead now. */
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

  async #follow(contest: Contest<P>): Promise<void> {
    const lineup = this.#lineup;
    this.#refusal ??= lineup.choices.find((choice) => !lineup.isSwitchedOff(choice))?.breaker.rateLimit;
    while (!this.#refusal) {
      const { leader } = contest;
      const connection = leader && this.#connections.get(leader);
      const accepted = await new Promise<boolean>((resolve) => {
        this.#wake = () => resolve(false);
        if (!connection) return;
        (async () => connection.accepted?.())().then(
          () => resolve(true),
          (error) => contest.fail(leader, error),
        );
      });
      this.#wake = undefined;
      if (accepted && !this.#refusal && contest.leader === leader) return;
    }
    throw this.#refusal;
  }
}
