import type { Agent, AgentSource, Call, Stage } from '@trunkline/conversation';
import {
  type ConfigOf,
  createLlm,
  createStt,
  createTts,
  type ProviderContext,
  type ProviderOf,
  Switchboard,
} from '@trunkline/providers';
import { LRUCache } from 'lru-cache';
import { agentConfig, isFromCatalogue, type ParsedAgent, type ProviderChoice, STAGES } from './agent-config.ts';
import type { ParsedConfig } from './config.ts';
import { createTools } from './tool-config.ts';
import { validate } from './validate.ts';

const MAX_REFERRALS = 8;
const MAX_SHARED_PROVIDERS = 1000;

const CREATE: { [S in Stage]: (config: ConfigOf[S], context: ProviderContext) => ProviderOf[S] } = {
  stt: createStt,
  llm: createLlm,
  tts: createTts,
};

/** Turns the config's agents into ones that can take calls. Equal provider settings share one instance. */
export class Roster {
  readonly #configs: ParsedConfig['agents'];
  readonly #context: ProviderContext;
  readonly #switchboard: Switchboard;
  readonly #fixed = new Map<string, Agent>();
  readonly #providers = new LRUCache<string, ProviderOf[Stage]>({ max: MAX_SHARED_PROVIDERS });

  constructor(configs: ParsedConfig['agents'], context: ProviderContext, switchboard = new Switchboard()) {
    this.#switchboard = switchboard;
    this.#configs = configs;
    this.#context = context;
    for (const [name, config] of Object.entries(configs)) {
      if (typeof config !== 'function') this.#fixed.set(name, { ...this.#build(name, config), fixed: true });
    }
  }

  async prepare(): Promise<void> {
    const providers = new Set([...this.#fixed.values()].flatMap((agent) => STAGES.map((stage) => agent[stage])));
    await Promise.all([...providers].map((provider) => provider.prepare?.()));
  }

  readonly find: AgentSource = (name, call) => this.#find(name, call, 0);

  async #find(name: string, call: Call, referrals: number): Promise<Agent> {
    const fixed = this.#fixed.get(name);
    if (fixed) return fixed;
    const choose = Object.hasOwn(this.#configs, name) ? this.#configs[name] : undefined;
    if (typeof choose !== 'function') throw new Error(`The config has no agent named "${name}".`);
    if (referrals === MAX_REFERRALS)
      throw new Error(`Agent functions name each other in a loop, "${name}" among them.`);
    const chosen = await choose(call);
    if (typeof chosen === 'string') return this.#find(chosen, call, referrals + 1);
    return this.#build(name, validate(agentConfig, chosen, `What the function for agent "${name}" returned`));
  }

  #build(name: string, { numbers: _numbers, stt, llm, tts, tools, ...settings }: ParsedAgent): Agent {
    return {
      ...settings,
      name,
      stt: this.#provider('stt', stt),
      llm: this.#provider('llm', llm),
      tts: this.#provider('tts', tts),
      tools: createTools(tools),
    };
  }

  #provider<S extends Stage>(stage: S, choices: readonly ProviderChoice<S>[]): ProviderOf[S] {
    return this.#switchboard.withFailover(
      stage,
      choices.map((choice) => this.#instance(stage, choice)),
    );
  }

  #instance<S extends Stage>(stage: S, choice: ProviderChoice<S>): ProviderOf[S] {
    if (!isFromCatalogue(choice)) return choice;
    const key = stage + JSON.stringify(choice);
    const provider = (this.#providers.get(key) as ProviderOf[S] | undefined) ?? CREATE[stage](choice, this.#context);
    this.#providers.set(key, provider);
    return provider;
  }
}
