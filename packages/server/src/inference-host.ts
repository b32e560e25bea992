import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type InferenceAddress, InferenceClient, type InferenceConfig } from '@trunkline/inference/client';
import { fetchModels } from '@trunkline/inference/download-progress';
import { MODELS, type ModelName } from '@trunkline/inference/models';
import { forkEntry } from '@trunkline/process/child';
import { Supervisor } from '@trunkline/process/supervisor';
import type { Plan } from '@trunkline/sdk/runtime';
import type { Logger } from 'pino';
import type { InferenceSetup } from './setup.ts';

/** In the order in which a turn needs them. Loading a model holds up every other, and the chat model takes longest. */
const RELOAD_ORDER = ['stt', 'turn', 'embedding', 'tts', 'llm'];

/**
 * Provides a node's local models, either in a supervised child process or on the remote server that the config names.
 */
export class InferenceHost {
  readonly address: InferenceAddress;
  /** Names the seats that calls on these models take. Nodes that share a server share its seats. */
  readonly seatName: string;
  readonly #setup: InferenceSetup;
  readonly #client: InferenceClient;
  readonly #log: Logger;
  /** The socket is not in dataDir, because a Unix socket's path may be only about 100 bytes. */
  readonly #socketFolder = mkdtempSync(join(tmpdir(), 'trunkline-'));
  /** Every model that the process has loaded, whether the plan or an agent function asked for it. */
  readonly #loaded = new Set<ModelName>();
  #process: Supervisor | undefined;

  constructor(
    { url, token, threads, executionProvider }: InferenceConfig,
    modelsDir: string,
    nodeId: string,
    log: Logger,
  ) {
    this.#setup = { socketPath: join(this.#socketFolder, 'inference.sock'), modelsDir, threads, executionProvider };
    this.address = url ? { url, token } : this.#setup.socketPath;
    this.seatName = `inference:${url ? new URL(url).host : nodeId}`;
    this.#client = new InferenceClient(this.address);
    this.#log = log;
  }

  /** Makes the plan's models ready. Resolves to the number of calls that they can hold. */
  async provide(plan: Plan): Promise<number> {
    const here = typeof this.address === 'string';
    await fetchModels(here ? plan.models : ['silero-vad'], this.#setup.modelsDir);
    if (here && plan.needsInference) await this.#start();
    const inUse = Object.values(plan.agents).flatMap(({ localModels }) => localModels);
    if (inUse.length === 0) return Number.POSITIVE_INFINITY;
    this.#log.info('Loading the local models');
    const measured = await this.#client.capacity(inUse);
    const maxCalls = plan.settings.inference.maxCalls ?? measured;
    this.#log.info({ maxCalls }, `The local models take up to ${maxCalls} calls at once`);
    return maxCalls;
  }

  /** Downloads the models and starts the process, for tools that run without a server. */
  async serve(models: readonly ModelName[]): Promise<void> {
    if (typeof this.address !== 'string') return;
    await fetchModels(models, this.#setup.modelsDir);
    await this.#start();
  }

  async close(signal?: 'SIGKILL'): Promise<void> {
    this.#client.close();
    await this.#process?.stop(signal);
    rmSync(this.#socketFolder, { recursive: true, force: true });
  }

  #fork(): ChildProcess {
    return forkEntry('inference', this.#setup).on('message', (message) => {
      const { type, model } = Object(message);
      if (type === 'loaded') this.#loaded.add(model);
      else if (type === 'ready') void this.#reload();
    });
  }

  /** After a crash, the models load again at once instead of during someone's turn. */
  async #reload(): Promise<void> {
    const models = RELOAD_ORDER.flatMap((role) => [...this.#loaded].filter((name) => MODELS[name].role === role));
    // A model that fails to load is reported by the call that needs it.
    for (const model of models) await this.#client.load(model).catch(() => {});
  }

  async #start(): Promise<void> {
    if (this.#process) return;
    this.#process = new Supervisor('inference', () => this.#fork(), this.#log);
    const child = this.#process.start();
    await Promise.race([once(child, 'message'), once(child, 'exit')]);
  }
}
