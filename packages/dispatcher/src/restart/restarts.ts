import { type Deployer, type Generation, stagesWithoutProvider } from '../generation.ts';
import type { Node } from '../node.ts';
import { GenerationFallback } from './fallback.ts';
import { Rollout } from './rollout.ts';

export interface RestartResult {
  readonly generation: string;
  readonly movedCalls: number;
  readonly durationMs: number;
}

/** A node's rolling restarts, one at a time. */
export class Restarts {
  underWay = false;
  readonly #node: Node;
  readonly #deployer: Deployer;
  readonly #fallback: GenerationFallback;
  #rollout: Rollout | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(node: Node, deployer: Deployer) {
    this.#node = node;
    this.#deployer = deployer;
    this.#fallback = new GenerationFallback(node);
    node.calls.on('handedBack', (call, failure) => {
      if (call.worker?.generation === this.#rollout?.to) this.#rollout?.takeBack(call, failure);
      void this.#fallback.place(call, failure);
    });
  }

  /** Why calls fail on the serving generation, if they began to after its restart had ended. */
  get failure(): string | undefined {
    return this.#fallback.failure;
  }

  /** Resolves once the calls have moved. If the new generation fails, logs why, and rejects with the old one serving. */
  request(): Promise<RestartResult> {
    const restart = this.#last.then(() => this.#run());
    this.#last = restart.catch((error: Error) => this.#node.log.error(`The restart was refused. ${error.message}`));
    return restart;
  }

  async #run(): Promise<RestartResult> {
    const { admission, listeners, draining, fleet, log } = this.#node;
    if (!admission.open) throw new Error(`This node is ${draining ? 'draining' : 'still starting'}.`);
    const startedAt = performance.now();
    this.underWay = true;
    try {
      const generation = await this.#deployer.prepare();
      listeners.checkSamePorts(generation.listeners);
      this.#checkProvidersOn(generation);
      const rollout = new Rollout(this.#node, generation);
      this.#rollout = rollout;
      const movedCalls = await rollout.run();
      this.#rollout = undefined;
      this.#fallback.begin(generation, rollout.from);
      await this.#deployer.settle(fleet.generation);
      const result = { generation: generation.id, movedCalls, durationMs: Math.round(performance.now() - startedAt) };
      log.info(result, 'Restarted');
      return result;
    } finally {
      this.#rollout = undefined;
      this.underWay = false;
    }
  }

  #checkProvidersOn({ agents }: Generation): void {
    const [stranded] = stagesWithoutProvider(agents, this.#node.directory.disabledProviders());
    if (!stranded) return;
    const { agent, stage, names } = stranded;
    throw new Error(
      `Agent ${agent} would have no ${stage} provider, since ${names.join(' and ')} ${names.length > 1 ? 'are' : 'is'} switched off. List another, or switch one on.`,
    );
  }
}
