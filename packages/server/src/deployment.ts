import { createHash, randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type LoadedConfig, loadConfig } from '@trunkline/config/load';
import { CHAT_GATEWAY } from '@trunkline/core/chat';
import { type Deployer, type Generation, restartRefusal } from '@trunkline/dispatcher';
import { gatewayControls, gatewayListeners, type NodeContext } from '@trunkline/gateways';
import { defaultModelsDir } from '@trunkline/inference/models';
import { forkEntry, lowerPriority } from '@trunkline/process/child';
import { usableCores } from '@trunkline/process/cores';
import { callsWithin, filesNeeded, LIKELY_CALLS_PER_WORKER, openFileLimit } from '@trunkline/process/file-limit';
import { callsWithinMemory } from '@trunkline/process/memory-limit';
import { Supervisor } from '@trunkline/process/supervisor';
import { RecordsClient } from '@trunkline/records';
import type { AgentNeeds, NodeSettings } from '@trunkline/sdk/runtime';
import type { Logger } from 'pino';
import { InferenceHost } from './inference-host.ts';
import type { KnowledgeIndexes, ProcessSetup } from './setup.ts';
import { tracingVariables } from './tracing.ts';

const NEEDS_NEW_DISPATCHER = [
  'host',
  'port',
  'publicUrl',
  'nodeUrl',
  'redisUrl',
  'databaseUrl',
  'dataDir',
  'modelsDir',
  'inference',
  'engine',
  'admin',
  'tracing',
] satisfies (keyof NodeSettings)[];

const WORKER_HEAP = [
  // A worker has one core, where the collector's helper threads only delay the tick.
  '--single-threaded-gc',
  // A small young space stays in cache, and a roomy old one makes full collections rare.
  '--max-semi-space-size=8',
  '--initial-old-space-size=256',
  // Without this flag V8 treats the fragment lists in `ws` as long-lived, and every message stays until a full
  // collection.
  '--no-allocation-site-pretenuring',
];

/** A rolling restart may change the limit on local calls, but no other inference setting. */
function withoutCallLimit(settings: NodeSettings): NodeSettings {
  return { ...settings, inference: { ...settings.inference, maxCalls: undefined } };
}

function hash(...values: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(values)).digest('hex');
}

function workerUrl({ uws, nodeUrl }: NodeSettings, publicUrl: string, port: number): string {
  const { hostname } = new URL(nodeUrl ?? publicUrl);
  return uws.url?.replaceAll('{port}', String(port)) ?? `${uws.tls ? 'wss' : 'ws'}://${hostname}:${port}`;
}

/**
 * Builds a generation of workers from each version of the config, and runs the jobs and inference processes beside
 * them.
 */
export class Deployment implements Deployer {
  readonly records = new RecordsClient();
  readonly #first: LoadedConfig;
  readonly #nodeId: string;
  readonly #context: NodeContext;
  readonly #log: Logger;
  readonly #modelsDir: string;
  readonly #inference: InferenceHost;
  readonly #configs = new WeakMap<Generation, LoadedConfig>();
  /** The concurrency limit for calls on local models. Its maximum is known only once the models have loaded. */
  readonly #localSeats = new WeakMap<LoadedConfig, { readonly name: string; max: number }>();
  readonly #indexes = new WeakMap<LoadedConfig, KnowledgeIndexes>();
  #jobs: Supervisor | undefined;
  #serving: Generation | undefined;

  constructor(first: LoadedConfig, nodeId: string, context: NodeContext, log: Logger) {
    this.#first = first;
    this.#nodeId = nodeId;
    this.#context = context;
    this.#log = log;
    this.#modelsDir = first.plan.settings.modelsDir ?? defaultModelsDir();
    const { inference, dataDir } = first.plan.settings;
    this.#inference = new InferenceHost(inference, { modelsDir: this.#modelsDir, dataDir }, nodeId, log);
  }

  /** The config of the generation that is serving calls. */
  get config(): LoadedConfig {
    return (this.#serving && this.#configs.get(this.#serving)) ?? this.#first;
  }

  /** The files that the serving generation was made from. */
  get files(): string[] {
    return [...this.config.snapshot.files, ...(this.#indexes.get(this.config)?.files ?? [])];
  }

  get pids(): number[] {
    return [this.#jobs?.pid, this.#inference.pid].filter((pid) => pid !== undefined);
  }

  generationOf(config: LoadedConfig): Generation {
    const { settings, agents } = config.plan;
    const localSeat = { name: this.#inference.seatName, max: 0 };
    this.#localSeats.set(config, localSeat);
    const codeHash = hash(config.snapshot.code);
    const workers = settings.workers ?? usableCores();
    const entryOf = <Planned extends AgentNeeds>({ localModels, fixedLines, providersHash, ...planned }: Planned) => ({
      ...planned,
      seats: localModels.length > 0 ? [...planned.seats, localSeat] : planned.seats,
      // Keys usually come from the variables in `.env`.
      providersFingerprint: hash(providersHash ?? codeHash, config.snapshot.env),
    });
    const entries = Object.entries(agents).map(([name, agent]) => {
      const variants = Object.entries(agent.variants ?? {}).map(([variant, each]) => [variant, entryOf(each)] as const);
      return [name, { ...entryOf(agent), variants: agent.variants && new Map(variants) }] as const;
    });
    const context = { ...this.#context, callerId: settings.outbound.from };
    const gateways = gatewayControls(settings.gateways, context);
    const listeners = gatewayListeners(settings.gateways, context);
    // Checkpoints are encrypted for two secrets. The gateway's lets another node decrypt them, and the node's survives
    // a restart that changes the gateway's.
    const { nodeSecret } = context;
    const checkpointSecrets = Object.fromEntries(
      [...gateways.keys(), ...listeners.keys(), CHAT_GATEWAY].map((name) => [
        name,
        [gateways.get(name)?.secret ?? nodeSecret, nodeSecret],
      ]),
    );
    const generation: Generation = {
      ...settings,
      id: randomBytes(3).toString('hex'),
      workers,
      cores: usableCores(),
      measuresCap: settings.maxCallsPerWorker === undefined,
      maxCallsPerWorker: this.#withinFileLimit(settings.maxCallsPerWorker, workers),
      agents: new Map(entries),
      gateways,
      listeners,
      workerUrl: (port) => workerUrl(settings, this.#context.publicUrl, port),
      forkWorker: (id) =>
        forkEntry(
          'worker',
          { ...this.#setup(id, config), checkpointSecrets },
          { execArgv: [...process.execArgv, ...WORKER_HEAP] },
        ),
    };
    this.#configs.set(generation, config);
    return generation;
  }

  /** Makes the local models and the knowledge of a config ready, after `generationOf`. */
  async provision(config: LoadedConfig): Promise<void> {
    const maxCalls = await this.#inference.provide(config.plan);
    const localSeat = this.#localSeats.get(config);
    if (localSeat) localSeat.max = maxCalls;
    this.#indexes.set(config, await this.#inference.index(config.plan, dirname(config.snapshot.file)));
  }

  async prepare(busy = false): Promise<Generation> {
    const { file, overrides } = this.#first.snapshot;
    const config = await loadConfig({ file, overrides }, busy);
    const [before, after] = [withoutCallLimit(this.#first.plan.settings), withoutCallLimit(config.plan.settings)];
    const changed = NEEDS_NEW_DISPATCHER.filter((key) => !isDeepStrictEqual(before[key], after[key]));
    if (changed.length > 0) throw restartRefusal(changed);
    if (!isDeepStrictEqual(tracingVariables(this.#first), tracingVariables(config)))
      throw restartRefusal(['the OTEL_ variables in .env']);
    const generation = this.generationOf(config);
    await this.provision(config);
    return generation;
  }

  async settle(generation: Generation, busy = false): Promise<void> {
    const config = this.#configs.get(generation);
    if (!config || generation === this.#serving) return;
    this.#serving = generation;
    this.#log.level = config.plan.settings.log.level;
    const previous = this.#jobs;
    this.#jobs = new Supervisor('jobs', () => this.#forkJobs(config, busy), this.#log);
    this.#jobs.start();
    await previous?.stop();
  }

  async close(signal?: 'SIGKILL'): Promise<void> {
    await Promise.all([this.#inference.close(signal), this.#jobs?.stop(signal)]);
  }

  /**
   * Lowers the call limit to fit the open-file limit, so that a caller gets a busy signal instead of a call that fails.
   */
  #withinFileLimit(configured: number | undefined, workers: number): number {
    const limit = openFileLimit();
    const allowed = callsWithin(limit, workers);
    const ceiling = configured ?? callsWithinMemory(workers);
    const maxCallsPerWorker = configured ?? Math.min(ceiling, LIKELY_CALLS_PER_WORKER);
    if (allowed >= maxCallsPerWorker) return Math.min(allowed, ceiling);
    const fix = `Raise it to ${filesNeeded(workers, maxCallsPerWorker)} or more, with "ulimit -n" or LimitNOFILE.`;
    if (allowed === 0) throw new Error(`A process may open only ${limit} files, which is too few for a call. ${fix}`);
    this.#log.warn(`A process may open only ${limit} files, so each worker takes ${allowed} calls at most. ${fix}`);
    return allowed;
  }

  #forkJobs(config: LoadedConfig, inBackground: boolean) {
    const child = forkEntry('jobs', this.#setup('jobs', config));
    if (inBackground) lowerPriority(child);
    this.records.attach(child);
    return child;
  }

  #setup(id: string, config: LoadedConfig): ProcessSetup {
    const { snapshot, plan } = config;
    const { settings, readsCalls } = plan;
    return {
      id,
      snapshot,
      settings,
      readsCalls,
      agentTenants: Object.fromEntries(Object.entries(plan.agents).map(([name, { tenant }]) => [name, tenant])),
      nodeId: this.#nodeId,
      modelsDir: this.#modelsDir,
      inferenceAddress: this.#inference.address,
      localInferenceAddress: this.#inference.localAddress,
      indexes: this.#indexes.get(config)?.ids,
    };
  }
}
