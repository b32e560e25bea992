import { dirname, resolve } from 'node:path';
import { findConfigFile } from '@trunkline/config/load';
import { readSnapshot } from '@trunkline/config/snapshot';
import { takeSnapshot } from '@trunkline/config/take-snapshot';
import { agentAnswering } from '@trunkline/dispatcher/agent-choice';
import { distPath } from '@trunkline/process/child';
import type { Config } from '@trunkline/sdk';
import { AgentRegistry, configSchema, type ParsedConfig, type Plan, planFor, validate } from '@trunkline/sdk/runtime';
import { type ParsedScenario, playScenario, type ScenarioResult, textCall } from '@trunkline/simulator/scenario';
import { type LocalModels, localModels } from '../local-models.ts';
import { withStandIns } from './stub-providers.ts';

interface Cast {
  readonly config: ParsedConfig;
  readonly plan: Plan;
  readonly roster: AgentRegistry;
}

function agentFor({ agent, to }: ParsedScenario, { agents }: Plan): string {
  const name = agent ?? agentAnswering(to, Object.entries(agents));
  if (Object.hasOwn(agents, name)) return name;
  throw new Error(
    `The config has no agent named "${name}". Set the scenario's agent to: ${Object.keys(agents).join(', ')}.`,
  );
}

/** A misspelt name would let the real tool run. */
function checkTools({ tools = {} }: ParsedScenario, { agents }: ParsedConfig): void {
  for (const name of Object.keys(tools)) {
    const mayHave = (agent: ParsedConfig['agents'][string]) =>
      typeof agent === 'function' ||
      Object.hasOwn(agent.tools, name) ||
      Object.keys(agent.mcpServers).some((server) => name.startsWith(`${server}_`));
    if (!Object.values(agents).some(mayHave)) throw new Error(`tools.${name}: no agent has a tool of that name.`);
  }
}

/** Plays scenarios as text, in this process. */
export class TextStage {
  readonly #written: object;
  readonly #file: string | undefined;
  /** One with scripted LLMs and one with real ones, each made when a scenario first needs it. */
  readonly #casts = new Map<boolean, Promise<Cast>>();
  readonly #rosters: AgentRegistry[] = [];
  #models: Promise<LocalModels> | undefined;

  static async open(config: string | Config | undefined): Promise<TextStage> {
    if (typeof config === 'object') return new TextStage(config, undefined);
    const file = findConfigFile(config) ?? distPath('demo.js');
    return new TextStage(await readSnapshot(await takeSnapshot({ file, overrides: {} })), file);
  }

  private constructor(written: object, file: string | undefined) {
    this.#written = written;
    this.#file = file;
  }

  async play(scenario: ParsedScenario): Promise<ScenarioResult> {
    const scripted = scenario.llm !== undefined;
    const casting = this.#casts.get(scripted) ?? this.#cast(scripted);
    this.#casts.set(scripted, casting);
    const { config, plan, roster } = await casting;
    checkTools(scenario, config);
    return playScenario(scenario, textCall(scenario, agentFor(scenario, plan), roster.find));
  }

  async close(): Promise<void> {
    await Promise.all(this.#rosters.map((roster) => roster.close()));
    await (await this.#models)?.close();
  }

  async #cast(scripted: boolean): Promise<Cast> {
    const { agents, inference, modelsDir } = Object(this.#written);
    // Gateways, Redis and webhooks play no part, so their secrets are not needed either.
    const relevant = { agents: withStandIns(agents, scripted), inference, modelsDir, gateways: { browser: {} } };
    const config = validate(configSchema, relevant, this.#file ?? 'The config');
    const folder = this.#file ? dirname(this.#file) : process.cwd();
    const plan = planFor(config);
    this.#models ??= localModels(config.inference, config.modelsDir && resolve(folder, config.modelsDir));
    const models = await this.#models;
    if (plan.needsInference) await models.serve(plan.models.filter((name) => name !== 'silero-vad'));
    const roster = new AgentRegistry(config.agents, { inference: models.client, folder });
    this.#rosters.push(roster);
    await roster.prepare();
    return { config, plan, roster };
  }
}
