import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { SeatLimit } from '@trunkline/cluster';
import { modelLanguage } from '@trunkline/core';
import type { AgentDescription } from '@trunkline/core/agent-description';
import type { ModelName } from '@trunkline/inference/models';
import { embeddingModelFor, isLoopbackUrl, uniqueName } from '@trunkline/providers';
import {
  liveJudgeListsOf,
  localModelsOf,
  type ParsedAgent,
  providerListsOf,
  usesTurnModel,
  variantsOrSelf,
} from './agent-config.ts';
import type { ParsedConfig } from './config.ts';
import { describeAgent } from './describe-agent.ts';
import { type KnowledgeFiles, knowledgeFilesOf } from './knowledge-bases.ts';
import { languageTagsOf } from './language-config.ts';
import type { NodeSettings } from './node-config.ts';
import { isFromCatalogue, nameOf, STAGES } from './provider-config.ts';

/** What the calls of an agent, or of one of its variants, use. */
export interface AgentNeeds {
  readonly seats: SeatLimit[];
  /** The local models of the primary providers, which every turn of a call may use. */
  readonly localModels: ModelName[];
  /** No model or code writes its replies, so their audio mostly comes from the cache. */
  readonly fixedLines: boolean;
  /** A hash of the providers' settings. Undefined for an agent function, or if a provider is the user's own object. */
  readonly providersHash: string | undefined;
}

/** An agent that has variants needs what any of them does. */
interface AgentPlan extends AgentNeeds {
  readonly tenant: string | undefined;
  /** Undefined for an agent function. */
  readonly description: AgentDescription | undefined;
  readonly numbers: string[];
  /** Each failover list, by the provider names that the admin API uses. Undefined for an agent function. */
  readonly providerLists: { stage: string; names: string[] }[] | undefined;
  readonly variants?: Record<string, AgentNeeds & { readonly weight: number; readonly overrides: readonly string[] }>;
}

/** What a dispatcher needs to know of a config. Plain JSON. */
export interface Plan {
  readonly settings: NodeSettings;
  readonly agents: Record<string, AgentPlan>;
  readonly models: ModelName[];
  /** The files to index before the first call. */
  readonly knowledge: KnowledgeFiles[];
  /**
   * Whether to start the inference process. Any agent function needs it, since the function may choose a local model.
   */
  readonly needsInference: boolean;
  /** Whether an LLM may have to fill in a call's outcome, or score it. Any agent function may give such an agent. */
  readonly readsCalls: boolean;
}

function firstChoices(agent: ParsedAgent): Set<string> {
  const choices = agent.sts ? [agent.sts] : STAGES.flatMap((stage) => agent[stage][0] ?? []);
  return new Set(choices.map(nameOf));
}

function firstLocalModels(agent: ParsedAgent): ModelName[] {
  if (agent.sts) return [];
  const lists = providerListsOf(agent).filter(({ path }) => path[0] !== 'routes');
  return [...new Set(lists.flatMap((list) => localModelsOf({ ...list, choices: list.choices.slice(0, 1) })))];
}

function saysFixedLines({ llm, routes, knowledge }: ParsedAgent): boolean {
  const searchesItself = knowledge !== undefined && 'search' in knowledge;
  return llm.length === 0 && !searchesItself && Object.values(routes).every((route) => !route.run && !route.llm);
}

function providerNamesOf(agent: ParsedAgent): NonNullable<AgentPlan['providerLists']> {
  return providerListsOf(agent).map(({ stage, choices }) => ({
    stage,
    names: choices.map((choice) => ('name' in choice && choice.name) || nameOf(choice)).map(uniqueName),
  }));
}

function providersHashOf(versions: readonly ParsedAgent[]): string | undefined {
  const lists = versions.flatMap(providerListsOf);
  if (versions.length === 0 || !lists.every(({ choices }) => choices.every(isFromCatalogue))) return undefined;
  return createHash('sha256').update(JSON.stringify(lists)).digest('hex');
}

/** Agents and nodes that name the same server share its seats. On loopback, each machine has a server of its own. */
function stsServerSeats({ sts }: ParsedAgent): SeatLimit[] {
  if (!sts || !('maxCalls' in sts)) return [];
  const url = new URL(sts.url);
  return [
    {
      name: `sts:${isLoopbackUrl(sts.url) ? `${hostname()}:${url.port}` : url.host}${url.pathname}`,
      max: sts.maxCalls,
    },
  ];
}

function seatsOf(name: string, versions: readonly ParsedAgent[], { limits }: NodeSettings): SeatLimit[] {
  const used = new Set(versions.flatMap((agent) => [...firstChoices(agent)]));
  return [
    ...new Map(versions.flatMap(stsServerSeats).map((seat) => [seat.name, seat])).values(),
    ...Object.entries(limits.agents).flatMap(([limited, max]) =>
      limited === name ? { name: `agent:${name}`, max } : [],
    ),
    ...Object.entries(limits.providers).flatMap(([provider, max]) =>
      used.has(provider) ? { name: `provider:${provider}`, max } : [],
    ),
  ];
}

/** An agent function has no known versions. */
function needsOf(name: string, versions: readonly ParsedAgent[], settings: NodeSettings): AgentNeeds {
  return {
    seats: seatsOf(name, versions, settings),
    localModels: [...new Set(versions.flatMap(firstLocalModels))],
    fixedLines: versions.every(saysFixedLines),
    providersHash: providersHashOf(versions),
  };
}

/** Whether the agent is a function, which may give anything, or has a version that passes the test. */
function mayBe(config: ParsedConfig['agents'][string], test: (agent: ParsedAgent) => unknown): boolean {
  return typeof config === 'function' || variantsOrSelf(config).some(({ agent }) => test(agent));
}

/** A limit that names nothing would silently not apply, and a number can go to one agent only. */
function checkReferences({ settings, agents }: Plan): void {
  const applied = new Set(Object.values(agents).flatMap(({ seats }) => seats.map((seat) => seat.name)));
  for (const name of Object.keys(settings.limits.agents)) {
    if (!applied.has(`agent:${name}`)) throw new Error(`limits.agents.${name}: no agent has that name.`);
  }
  for (const name of Object.keys(settings.limits.providers)) {
    if (!applied.has(`provider:${name}`)) throw new Error(`limits.providers.${name}: that is no agent's first choice.`);
  }
  // An agent function may give any tenant.
  const mayHave = (name: string) =>
    Object.values(agents).some((agent) => agent.tenant === name || !agent.providerLists);
  for (const name of Object.keys(settings.tenants)) {
    if (!mayHave(name)) throw new Error(`tenants.${name}: no agent has that tenant.`);
  }
  const owners = new Map<string, string>();
  for (const [name, { numbers }] of Object.entries(agents)) {
    for (const number of new Set(numbers)) {
      if (owners.has(number))
        throw new Error(`agents.${name}.numbers: ${number} is also agent ${owners.get(number)}'s.`);
      owners.set(number, name);
    }
  }
}

/** In a config with several agents, the calls of those that have no LLM go without a summary. */
function checkSummaries(configs: ParsedConfig['agents'], { records }: NodeSettings): void {
  if (records.summary && !Object.values(configs).some((config) => mayBe(config, ({ llm }) => llm.length)))
    throw new Error('records.summary: an LLM writes summaries, and every agent has llm: none. Remove one of the two.');
}

export function planFor({ agents: configs, ...settings }: ParsedConfig): Plan {
  const agents: Plan['agents'] = {};
  const models = new Set<ModelName>();
  const knowledge: KnowledgeFiles[] = [];
  for (const [name, config] of Object.entries(configs)) {
    const agent = typeof config === 'function' ? undefined : config;
    const versions = agent ? variantsOrSelf(agent).map((each) => each.agent) : [];
    const variants = Object.entries(agent?.variants ?? {}).map(([variant, { agent: own, ...given }]) => [
      variant,
      { ...given, ...needsOf(name, [own], settings) },
    ]);
    agents[name] = {
      tenant: agent?.tenant,
      description: agent && describeAgent(agent),
      numbers: agent?.numbers.map((number) => number.replace(/\D/g, '')) ?? [],
      ...needsOf(name, versions, settings),
      providerLists: agent && versions.flatMap(providerNamesOf),
      ...(variants.length > 0 && { variants: Object.fromEntries(variants) }),
    };
    for (const version of versions) {
      const files = knowledgeFilesOf(version);
      if (files && !knowledge.some((known) => isDeepStrictEqual(known, files))) knowledge.push(files);
      if (files) models.add(files.model);
      if (usesTurnModel(version)) models.add('smart-turn');
      if (Object.values(version.routes).some(({ examples }) => examples))
        models.add(embeddingModelFor(modelLanguage(languageTagsOf(version))));
      for (const list of providerListsOf(version)) {
        if (version.sts && list.stage === 'llm' && !settings.records.summary && !version.outcome) continue;
        for (const model of localModelsOf(list)) models.add(model);
      }
      for (const model of liveJudgeListsOf(version).flatMap(localModelsOf)) models.add(model);
    }
  }
  const needsInference = models.size > 0 || Object.values(configs).some((config) => typeof config === 'function');
  const readsCalls = Object.values(configs).some((config) =>
    mayBe(config, ({ outcome, llm, judge }) => (outcome && llm.length > 0) || judge?.sample),
  );
  const plan: Plan = {
    settings,
    agents,
    models: ['silero-vad', ...models],
    knowledge,
    needsInference,
    readsCalls,
  };
  checkReferences(plan);
  checkSummaries(configs, settings);
  return plan;
}
