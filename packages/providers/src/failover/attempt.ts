import type { Provider } from '@trunkline/core';
import type { ListedProvider } from './lineup.ts';

/** One provider's go at the work. */
export class Attempt<P extends Provider> {
  readonly choice: ListedProvider<P>;
  /** It was started to learn whether the provider has healed. */
  readonly trial: boolean;
  /** Another has taken the work, and this one runs on only for the verdict. */
  shadow = false;
  overdue = false;
  answered = false;
  blamed = false;
  stop: (() => void) | undefined;
  timer: NodeJS.Timeout | undefined;

  constructor(choice: ListedProvider<P>) {
    this.choice = choice;
    this.trial = choice.breaker.health !== 'healthy';
  }
}
