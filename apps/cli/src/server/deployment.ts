import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Deployer, Generation } from '@trunkline/dispatcher';
import { gatewayControls, type NodeContext } from '@trunkline/gateways';
import { defaultModelsDir } from '@trunkline/inference/models';
import type { NodeSettings } from '@trunkline/sdk/runtime';
import { Records } from '@trunkline/store';
import type { Logger } from 'pino';
import { forkEntry } from '../child.ts';
import { type LoadedConfig, loadConfig } from '../config/load.ts';
import { fetchModels } from '../model-progress.ts';
import { usableCores } from './cores.ts';
import type { ProcessSetup } from './setup.ts';
import { SideProcess } from './side-process.ts';

const NEEDS_NEW_DISPATCHER = [
  'host',
  'port',
  'publicUrl',
  'nodeUrl',
  'redisUrl',
  'dataDir',
  'modelsDir',
  'engine',
  'admin',
] satisfies (keyof NodeSettings)[];

/** Makes generations out of the user's config, and runs the processes that they need beside workers. */
export class Deployment implements Deployer {
  readonly records = new Records();
  readonly #first: LoadedConfig;
  readonly #nodeId: string;
  readonly #context: NodeContext;
  readonly #log: Logger;
  readonly #modelsDir: string;
  /** Not in dataDir, since a socket's path may be only about 100 bytes. */
  readonly #socketFolder = mkdtempSync(join(tmpdir(), 'trunkline-'));
  readonly #inferenceSocket = join(this.#socketFolder, 'inference.sock');
  readonly #configs = new WeakMap<Generation, LoadedConfig>();
  #inference: SideProcess | undefined;
  #jobs: SideProcess | undefined;
  #serving: Generation | undefined;

  constructor(first: LoadedConfig, nodeId: string, context: NodeContext, log: Logger) {
    this.#first = first;
    this.#nodeId = nodeId;
    this.#context = context;
    this.#log = log;
    this.#modelsDir = first.plan.settings.modelsDir ?? defaultModelsDir();
  }

  generationOf(config: LoadedConfig): Generation {
    const { settings, agents } = config.plan;
    const generation: Generation = {
      ...settings,
      id: randomBytes(3).toString('hex'),
      workers: settings.workers ?? usableCores(),
      agents: new Map(Object.entries(agents)),
      gateways: gatewayControls(settings.gateways, this.#context),
      forkWorker: (id) => forkEntry('worker', this.#setup(id, config)),
    };
    this.#configs.set(generation, config);
    return generation;
  }

  /** Fetches the config's models and, if it has use for it, starts the inference process. */
  async provision({ plan }: LoadedConfig): Promise<void> {
    await fetchModels(plan.models, this.#modelsDir);
    if (!plan.needsInference || this.#inference) return;
    const setup = JSON.stringify({ socketPath: this.#inferenceSocket, modelsDir: this.#modelsDir });
    this.#inference = new SideProcess(
      'inference',
      () => forkEntry('inference', {}, { env: { ...process.env, TRUNKLINE_INFERENCE: setup } }),
      this.#log,
    );
    const child = this.#inference.start();
    await Promise.race([once(child, 'message'), once(child, 'exit')]);
  }

  async prepare(): Promise<Generation> {
    const { file, overrides } = this.#first.snapshot;
    const config = await loadConfig({ file, overrides });
    const changed = NEEDS_NEW_DISPATCHER.filter(
      (key) => !isDeepStrictEqual(config.plan.settings[key], this.#first.plan.settings[key]),
    );
    if (changed.length > 0) {
      throw new Error(
        `A restart cannot change ${changed.join(' or ')}. Undo that, or drain this node and start it again.`,
      );
    }
    const generation = this.generationOf(config);
    await this.provision(config);
    return generation;
  }

  async settle(generation: Generation): Promise<void> {
    const config = this.#configs.get(generation);
    if (!config || generation === this.#serving) return;
    this.#serving = generation;
    this.#log.level = config.plan.settings.log.level;
    const previous = this.#jobs;
    this.#jobs = new SideProcess('jobs', () => this.#forkJobs(config), this.#log);
    this.#jobs.start();
    await previous?.stop();
  }

  async close(signal?: 'SIGKILL'): Promise<void> {
    await Promise.all([this.#inference?.stop(signal), this.#jobs?.stop(signal)]);
    rmSync(this.#socketFolder, { recursive: true, force: true });
  }

  #forkJobs(config: LoadedConfig) {
    const child = forkEntry('jobs', this.#setup('jobs', config));
    this.records.attach(child);
    return child;
  }

  #setup(id: string, { snapshot, plan: { settings } }: LoadedConfig): ProcessSetup {
    return {
      id,
      snapshot,
      settings,
      nodeId: this.#nodeId,
      modelsDir: this.#modelsDir,
      inferenceSocket: this.#inferenceSocket,
    };
  }
}
