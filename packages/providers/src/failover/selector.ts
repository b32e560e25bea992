import type { Provider } from '@trunkline/core';
import type { Lineup, ListedProvider } from './lineup.ts';
import { Strikes } from './strikes.ts';

/** Ranks the providers for one connection: a call's STT stream, its voice, or one LLM request. */
export class Selector<P extends Provider> {
  readonly lineup: Lineup<P>;
  readonly #strikes = new Map<ListedProvider<P>, Strikes>();

  constructor(lineup: Lineup<P>) {
    this.lineup = lineup;
  }

  strikes(choice: ListedProvider<P>): Strikes {
    const strikes = this.#strikes.get(choice) ?? new Strikes();
    this.#strikes.set(choice, strikes);
    return strikes;
  }

  /** Best first. A provider that is down is still listed, last, since it is better than silence. */
  ranked(): ListedProvider<P>[] {
    const penalty = (choice: ListedProvider<P>) => 2 * this.strikes(choice).recent + (choice.breaker.admits ? 0 : 1);
    return this.lineup.choices
      .filter((choice) => !this.lineup.isSwitchedOff(choice) && !this.strikes(choice).out)
      .sort((a, b) => penalty(a) - penalty(b));
  }

  /** The provider that is likely to do the next work, and so worth connecting to. */
  likely(): ListedProvider<P> | undefined {
    const ranked = this.ranked();
    return ranked.find(({ breaker }) => breaker.health === 'healthy') ?? ranked[0];
  }
}
