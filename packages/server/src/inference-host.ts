import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { type InferenceAddress, InferenceClient, type InferenceConfig } from '@trunkline/inference/client';
import { fetchModels } from '@trunkline/inference/download-progress';
import { MODELS, type ModelName } from '@trunkline/inference/models';
import { forkEntry } from '@trunkline/process/child';
import { Supervisor } from '@trunkline/process/supervisor';
import { type Plan, sourcesIn } from '@trunkline/sdk/runtime';
import type { Logger } from 'pino';
import type { InferenceSetup, KnowledgeIndexes } from './setup.ts';

/** In the order in which a turn needs them. Loading a model holds up every other, and the chat model takes longest. */
const RELOAD_ORDER = ['stt', 'turn', 'embedding', 'tts', 'llm'];

/** An agent function's providers, like its knowledge, are not known in advance. */
function mayHaveKnowledge({ knowledge, agents }: Plan): boolean {
  return knowledge.length > 0 || Object.values(agents).some(({ providerLists }) => !providerLists);
}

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
  /** The node's own process. It holds the knowledge even where a remote server runs the models, since it can read the files. */
  readonly localAddress = join(this.#socketFolder, 'inference.sock');
  readonly #localClient = new InferenceClient(this.localAddress);
  /** Every model that the process has loaded, whether the plan or an agent function asked for it. */
  readonly #loaded = new Set<ModelName>();
  #process: Supervisor | undefined;

  constructor(
    { url, token, threads, executionProvider }: InferenceConfig,
    { modelsDir, dataDir }: { modelsDir: string; dataDir: string },
    nodeId: string,
    log: Logger,
  ) {
    const knowledgeDir = join(dataDir, 'knowledge');
    this.#setup = { socketPath: this.localAddress, modelsDir, knowledgeDir, threads, executionProvider };
    this.address = url ? { url, token } : this.#setup.socketPath;
    this.seatName = `inference:${url ? new URL(url).host : nodeId}`;
    this.#client = new InferenceClient(this.address);
    this.#log = log;
  }

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** Makes the plan's models ready. Resolves to the number of calls that they can hold. */
  async provide(plan: Plan): Promise<number> {
    const here = typeof this.address === 'string';
    const encoders = new Set(plan.knowledge.map(({ model }) => model));
    await fetchModels(here ? plan.models : ['silero-vad', ...encoders], this.#setup.modelsDir);
    if (here ? plan.needsInference : mayHaveKnowledge(plan)) await this.#start();
    const local = Object.values(plan.agents).filter(({ localModels }) => localModels.length > 0);
    const inUse = local.flatMap(({ localModels }) => localModels);
    if (inUse.length === 0) return Number.POSITIVE_INFINITY;
    this.#log.info('Loading the local models');
    const allFixed = local.every(({ fixedLines }) => fixedLines);
    const measured = await this.#client.capacity(inUse, allFixed);
    const maxCalls = plan.settings.inference.maxCalls ?? measured;
    this.#log.info({ maxCalls }, `The local models take up to ${maxCalls} calls at once`);
    return maxCalls;
  }

  /** Indexes the plan's knowledge, once the process runs. `folder` is the config's. */
  async index({ knowledge }: Plan, folder: string): Promise<KnowledgeIndexes> {
    const indexes: KnowledgeIndexes = { ids: {}, files: [] };
    for (const sources of knowledge.map((files) => sourcesIn(folder, files))) {
      const key = JSON.stringify(sources);
      if (key in indexes.ids) continue;
      this.#log.info(`Indexing the knowledge in ${sources.paths.join(', ')}`);
      const { id, files, passages } = await this.#localClient.index(sources);
      this.#log.info({ files: files.length, passages }, 'The knowledge is ready');
      indexes.ids[key] = id;
      const read = files.map((file) => resolve(folder, file));
      indexes.files.push(...read, ...sources.paths.filter((path) => !read.includes(path)).map((path) => path + sep));
    }
    return indexes;
  }

  /** Downloads the models and starts the process, for tools that run without a server. */
  async serve(models: readonly ModelName[]): Promise<void> {
    if (typeof this.address === 'string') await fetchModels(models, this.#setup.modelsDir);
    await this.#start();
  }

  async close(signal?: 'SIGKILL'): Promise<void> {
    this.#client.close();
    this.#localClient.close();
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
    for (const model of models) await this.#localClient.load(model).catch(() => {});
  }

  async #start(): Promise<void> {
    if (this.#process) return;
    this.#process = new Supervisor('inference', () => this.#fork(), this.#log);
    const child = this.#process.start();
    await Promise.race([once(child, 'message'), once(child, 'exit')]);
  }
}
