import type { AudioWork, Clock, Failover, Provider, Stage } from '@trunkline/core';
import type { CircuitBreaker } from './circuit-breaker.ts';

export interface ListedProvider<P extends Provider> {
  readonly provider: P;
  /** The name is unique in the list. */
  readonly name: string;
  readonly breaker: CircuitBreaker;
}

/** What failover takes from its process. Tests pass a fake clock and a seeded `random`. */
export interface FailoverRuntime {
  readonly clock: Clock;
  readonly random: () => number;
  /** Converts audio for a provider that needs another format. */
  readonly audio: Pick<AudioWork, 'convert'>;
}

/** The providers of one stage of one agent, in order of preference. */
export interface ProviderList<P extends Provider> extends FailoverRuntime {
  readonly stage: Stage;
  readonly entries: readonly [ListedProvider<P>, ...ListedProvider<P>[]];
  /** How long a provider may keep a caller waiting before the next is started. */
  readonly deadlineMs: number;
  isSwitchedOff(entry: ListedProvider<P>): boolean;
  failedOver(failover: Failover): void;
}

/** The second provider of one name in a list is NAME-2. */
export function uniqueName(name: string, index: number, names: readonly string[]): string {
  const namesakes = names.slice(0, index).filter((earlier) => earlier === name).length;
  return namesakes > 0 ? `${name}-${namesakes + 1}` : name;
}

/** Returns the members that the failover providers of all three stages have in common. */
export function asProvider({ entries }: ProviderList<Provider>): Required<Provider> {
  return {
    name: entries[0].name,
    local: entries.every(({ provider }) => provider.local),
    async prepare(language) {
      await Promise.all(entries.map(({ provider }) => provider.prepare?.(language)));
    },
  };
}
