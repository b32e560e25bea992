import { MODELS, type ModelName } from '../models/catalogue.ts';
import type { EngineModelName, Library } from './library.ts';
import { rehearse, TURN_MS } from './rehearsal.ts';
import { paced, type Scheduler } from './scheduler.ts';

/** Turns do not come evenly, so a busier engine makes callers wait. */
const USABLE_SHARE = 0.6;
const REHEARSAL_SLACK_MS = 1000;

/** Finds how many calls this machine holds, by timing each model on a standard turn. */
export class CapacityEstimator {
  readonly #library: Library;
  readonly #scheduler: Scheduler;
  readonly #turnCostsMs = new Map<ModelName, Promise<number>>();

  constructor(library: Library, scheduler: Scheduler) {
    this.#library = library;
    this.#scheduler = scheduler;
  }

  /** Counts the costliest model of each stage, as if every turn used it. */
  async calls(models: readonly ModelName[]): Promise<number | undefined> {
    let totalMs = 0;
    for (const role of ['stt', 'llm', 'tts']) {
      const costs = models.filter((name) => MODELS[name].role === role).map((name) => this.turnCostMs(name));
      totalMs += Math.max(0, ...(await Promise.all(costs)));
    }
    return totalMs > 0 ? Math.max(1, Math.floor((TURN_MS * USABLE_SHARE) / totalMs)) : undefined;
  }

  /** Loads the model and rehearses it, the first time that it is asked. */
  async turnCostMs(name: ModelName): Promise<number> {
    if (name === 'silero-vad') return 0;
    await this.#library.get(name);
    const cost = this.#turnCostsMs.get(name) ?? this.#rehearse(name);
    this.#turnCostsMs.set(name, cost);
    return cost;
  }

  async #rehearse(name: EngineModelName): Promise<number> {
    const dueAt = () => performance.now() + REHEARSAL_SLACK_MS;
    return this.#scheduler.run(dueAt(), paced(timed(rehearse(await this.#library.get(name))), dueAt));
  }
}

/** Adds up the time of a run's steps, leaving out other jobs' steps and other processes' use of the core. */
async function* timed(run: AsyncGenerator<unknown, unknown>): AsyncGenerator<undefined, number> {
  let totalMs = 0;
  for (;;) {
    const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
    const { done } = await run.next();
    const { user, system } = process.cpuUsage(cpuBefore);
    totalMs += Math.min(performance.now() - startedAt, (user + system) / 1000);
    if (done) return totalMs;
    yield;
  }
}
