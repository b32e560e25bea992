import type { AudioFormat } from '@trunkline/audio';
import {
  type Failover,
  type Provider,
  providerFormat,
  type Stage,
  type SttProvider,
  type TtsProvider,
} from '@trunkline/core';
import type { Breaker } from './breaker.ts';

export interface ListedProvider<P extends Provider> {
  readonly provider: P;
  /** Unique in its list. */
  readonly name: string;
  readonly breaker: Breaker;
}

/** The providers of one stage of one agent, in order of preference. */
export interface Lineup<P extends Provider> {
  readonly stage: Stage;
  readonly choices: readonly [ListedProvider<P>, ...ListedProvider<P>[]];
  /** How long a provider may keep a caller waiting before the next is started. */
  readonly deadlineMs: number;
  isSwitchedOff(choice: ListedProvider<P>): boolean;
  failedOver(failover: Failover): void;
}

/** The second provider of one name in a list is NAME-2. */
export function uniqueName(name: string, index: number, names: readonly string[]): string {
  const namesakes = names.slice(0, index).filter((earlier) => earlier === name).length;
  return namesakes > 0 ? `${name}-${namesakes + 1}` : name;
}

/** The first provider's format. If it cannot name one, opening it fails with the cause, and a backup serves. */
export function formatOf({ choices }: Lineup<SttProvider> | Lineup<TtsProvider>, line: AudioFormat): AudioFormat {
  try {
    return providerFormat(choices[0].provider, line);
  } catch {
    return line;
  }
}

/** What a lineup is as a provider, whatever its stage. */
export function asProvider({ choices }: Lineup<Provider>): Required<Provider> {
  return {
    name: choices[0].name,
    local: choices.every(({ provider }) => provider.local),
    async prepare(language) {
      await Promise.all(choices.map(({ provider }) => provider.prepare?.(language)));
    },
  };
}
