import type { Failover, Provider, Role, Stage } from '@trunkline/core';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { ProviderOf } from '../definition.ts';
import { isolateListeners } from '../transport/isolation.ts';
import { Breaker, type Health } from './breaker.ts';
import { type Lineup, type ListedProvider, uniqueName } from './lineup.ts';
import { llmWithFailover } from './llm.ts';
import { sttWithFailover } from './stt.ts';
import { ttsWithFailover } from './tts.ts';

const deadline = (ms: number, what: string) =>
  z
    .int()
    .min(100)
    .max(60_000)
    .default(ms)
    .describe(`How long to wait for ${what} before the next provider starts too.`);

export const failoverConfig = z.strictObject({
  sttMs: deadline(1000, 'a transcript after speech'),
  llmMs: deadline(2500, 'a token'),
  ttsMs: deadline(1000, 'audio'),
});

type FailoverConfig = z.output<typeof failoverConfig>;

export interface ProviderRegistryListener {
  failedOver?(failover: Failover): void;
  /** Also called once when a provider is first listed. */
  healthChanged?(stage: Stage, provider: string, health: Health, reason?: string): void;
}

const WRAP: { [S in Stage]: (lineup: Lineup<ProviderOf[S]>) => ProviderOf[S] } = {
  stt: sttWithFailover,
  llm: llmWithFailover,
  tts: ttsWithFailover,
};

/** What the calls of a worker know together about providers: their health, and which the operator has switched off. */
export class ProviderRegistry {
  readonly #config: FailoverConfig;
  readonly #listener: ProviderRegistryListener;
  readonly #breakers = new WeakMap<Provider, Breaker>();
  readonly #ids = new WeakMap<Provider, number>();
  readonly #wrappers = new LRUCache<string, ProviderOf[Stage]>({ max: 1000 });
  #lastId = 0;
  #off: ReadonlySet<string> = new Set();

  constructor(config: FailoverConfig = failoverConfig.parse({}), listener: ProviderRegistryListener = {}) {
    this.#config = config;
    this.#listener = listener;
  }

  /** Replaces the list. An entry is a name, such as `openai`, or a name in one stage, such as `tts:openai`. */
  switchOff(names: readonly string[]): void {
    this.#off = new Set(names);
  }

  isSwitchedOff(role: Role, name: string): boolean {
    return this.#off.has(name) || this.#off.has(`${role}:${name}`);
  }

  /** Puts providers, in order of preference, behind one that fails over among them. */
  withFailover<S extends Stage>(stage: S, providers: readonly ProviderOf[S][]): ProviderOf[S] {
    // The same list gives the same object, which cached phrases and open voices are keyed by.
    const key = stage + providers.map((provider) => this.#idOf(provider)).join();
    const wrapper = (this.#wrappers.get(key) as ProviderOf[S] | undefined) ?? this.#wrap(stage, providers);
    this.#wrappers.set(key, wrapper);
    return wrapper;
  }

  #idOf(provider: Provider): number {
    const id = this.#ids.get(provider) ?? ++this.#lastId;
    this.#ids.set(provider, id);
    return id;
  }

  #wrap<S extends Stage>(stage: S, providers: readonly ProviderOf[S][]): ProviderOf[S] {
    const names = providers.map(({ name }) => name);
    const [first, ...others] = providers.map((provider, index): ListedProvider<ProviderOf[S]> => {
      const name = uniqueName(provider.name, index, names);
      return { provider, name, breaker: this.#breakerOf(stage, name, provider) };
    });
    if (!first) throw new Error(`Failover needs at least one ${stage} provider`);
    const wrapper = WRAP[stage]({
      stage,
      choices: [first, ...others],
      deadlineMs: this.#config[`${stage as Stage}Ms`],
      isSwitchedOff: ({ name }) => this.isSwitchedOff(stage, name),
      failedOver: (failover) => this.#listener.failedOver?.(failover),
    });
    return isolateListeners(stage, wrapper);
  }

  #breakerOf(stage: Stage, name: string, provider: Provider): Breaker {
    let breaker = this.#breakers.get(provider);
    if (!breaker) {
      const report = (health: Health, reason?: string) => this.#listener.healthChanged?.(stage, name, health, reason);
      breaker = new Breaker(report);
      this.#breakers.set(provider, breaker);
      report(breaker.health);
    }
    return breaker;
  }
}
