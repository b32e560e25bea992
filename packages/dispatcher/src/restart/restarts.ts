import type { Uses } from '../core-parts.ts';
import { type Deployer, type Generation, stagesWithoutProvider } from '../generation.ts';
import type { ProviderSwitches } from '../provider-switches.ts';
import { type FallbackDependencies, GenerationFallback } from './fallback.ts';
import { Rollout, type RolloutDependencies } from './rollout.ts';

export interface RestartResult {
  readonly generation: string;
  readonly movedCalls: number;
  readonly durationMs: number;
}

/** How a restart ended, whoever began it. */
export interface RestartOutcome {
  readonly endedAt: number;
  readonly result?: RestartResult;
  readonly error?: string;
}

interface Dependencies extends FallbackDependencies, RolloutDependencies, Uses<'listeners'> {
  readonly providerSwitches: ProviderSwitches;
  readonly deployer: Deployer;
}

/** Runs a node's rolling restarts, one at a time. */
export class Restarts {
  underWay = false;
  lastOutcome: RestartOutcome | undefined;
  readonly #deps: Dependencies;
  readonly #fallback: GenerationFallback;
  #rollout: Rollout | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#fallback = new GenerationFallback(deps);
    deps.calls.on('handedBack', (call, failure) => {
      if (call.worker?.generation === this.#rollout?.to) this.#rollout?.takeBack(call, failure);
      void this.#fallback.place(call, failure);
    });
  }

  /** Why calls fail on the serving generation, if the failures began after its restart had ended. */
  get failure(): string | undefined {
    return this.#fallback.failure;
  }

  /** Resolves once the calls have moved. If the new generation fails, logs why, and rejects with the old one serving. */
  request(): Promise<RestartResult> {
    const restart = this.#last.then(() => this.#run());
    this.#last = restart.then(
      (result) => (this.lastOutcome = { endedAt: Date.now(), result }),
      ({ message }: Error) => {
        this.lastOutcome = { endedAt: Date.now(), error: message };
        this.#deps.log.error(`The restart was refused. ${message}`);
      },
    );
    return restart;
  }

  async #run(): Promise<RestartResult> {
    const { admission, deployer, listeners, fleet, log } = this.#deps;
    if (!admission.open) throw new Error(`This node is ${admission.draining ? 'draining' : 'still starting'}.`);
    const startedAt = performance.now();
    this.underWay = true;
    try {
      const { busy } = fleet;
      const generation = await deployer.prepare(busy);
      listeners.checkSamePorts(generation.listeners);
      this.#checkProvidersOn(generation);
      const rollout = new Rollout(this.#deps, generation);
      this.#rollout = rollout;
      const movedCalls = await rollout.run();
      this.#rollout = undefined;
      this.#fallback.begin(generation, rollout.from);
      await deployer.settle(fleet.generation, busy);
      const result = { generation: generation.id, movedCalls, durationMs: Math.round(performance.now() - startedAt) };
      log.info(result, 'Restarted');
      return result;
    } finally {
      this.#rollout = undefined;
      this.underWay = false;
    }
  }

  #checkProvidersOn({ agents }: Generation): void {
    const [unserved] = stagesWithoutProvider(agents, this.#deps.providerSwitches.disabled);
    if (!unserved) return;
    const { agent, stage, names } = unserved;
    throw new Error(
      `Agent ${agent} would have no ${stage} provider, since ${names.join(' and ')} ${names.length > 1 ? 'are' : 'is'} switched off. List another, or switch one on.`,
    );
  }
}
