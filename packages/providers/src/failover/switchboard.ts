import type { Failover, Provider, Stage } from '@trunkline/conversation';
import { z } from 'zod';
import type { ProviderOf } from '../definition.ts';
import { Breaker, type Health } from './breaker.ts';
import type { Choice, Lineup } from './lineup.ts';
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
  llmMs: deadline(1500, 'a token'),
  ttsMs: deadline(1000, 'audio'),
});

export type FailoverConfig = z.output<typeof failoverConfig>;

export interface SwitchboardListener {
  failedOver?(failover: Failover): void;
  /** Also called once when a provider is first listed. */
  healthChanged?(stage: Stage, provider: string, health: Health): void;
}

const WRAP: { [S in Stage]: (lineup: Lineup<ProviderOf[S]>) => ProviderOf[S] } = {
  stt: sttWithFailover,
  llm: llmWithFailover,
  tts: ttsWithFailover,
};

/** What the calls of a worker know together about providers: their health, and which the operator has switched off. */
export class Switchboard {
  readonly #listener: SwitchboardListener;
  readonly #breakers = new WeakMap<Provider, Breaker>();
  #off: ReadonlySet<string> = new Set();

  constructor(listener: SwitchboardListener = {}) {
    this.#listener = listener;
  }

  /** Replaces the list. An entry is a name, such as `openai`, or a name in one stage, such as `tts:openai`. */
  switchOff(names: readonly string[]): void {
    this.#off = new Set(names);
  }

  /** Puts providers, in order of preference, behind one that fails over among them. */
  withFailover<S extends Stage>(stage: S, providers: readonly ProviderOf[S][], config: FailoverConfig): ProviderOf[S] {
    const [first, ...others] = providers.map((provider, index): Choice<ProviderOf[S]> => {
      const namesakes = providers.slice(0, index).filter(({ name }) => name === provider.name).length;
      const name = namesakes > 0 ? `${provider.name}-${namesakes + 1}` : provider.name;
      return { provider, name, breaker: this.#breakerOf(stage, name, provider) };
    });
    if (!first) throw new Error(`Failover needs at least one ${stage} provider`);
    return WRAP[stage]({
      stage,
      choices: [first, ...others],
      deadlineMs: config[`${stage as Stage}Ms`],
      isSwitchedOff: ({ name }) => this.#off.has(name) || this.#off.has(`${stage}:${name}`),
      failedOver: (failover) => this.#listener.failedOver?.(failover),
    });
  }

  #breakerOf(stage: Stage, name: string, provider: Provider): Breaker {
    let breaker = this.#breakers.get(provider);
    if (!breaker) {
      const report = (health: Health) => this.#listener.healthChanged?.(stage, name, health);
      breaker = new Breaker(report);
      this.#breakers.set(provider, breaker);
      report(breaker.health);
    }
    return breaker;
  }
}
