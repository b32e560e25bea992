import { MODELS, type ModelName } from '../models/catalogue.ts';
import type { EngineModelName, ModelCache } from './model-cache.ts';
import { paced, type Scheduler } from './scheduler.ts';
import { TURN_MS, warmUp } from './warm-up.ts';

/** Only this share of the engine's time counts: turns come unevenly, so a busier engine makes callers wait. */
const USABLE_SHARE = 0.6;
/** Fixed lines come from the workers' caches, but for the sentences that hold a caller's details, such as a read-back. */
const UNCACHED_SHARE_OF_FIXED_LINES = 0.25;
/** A model's first run also allocates its memory, which can double the time of a fast one, so that is run again. */
const MAX_REPEATED_MS = 800;
const REHEARSAL_SLACK_MS = 1000;

/** Finds how many calls this machine holds, by timing each model on a standard turn. */
export class CapacityEstimator {
  readonly #modelCache: ModelCache;
  readonly #scheduler: Scheduler;
  readonly #turnCostsMs = new Map<ModelName, Promise<number>>();

  constructor(modelCache: ModelCache, scheduler: Scheduler) {
    this.#modelCache = modelCache;
    this.#scheduler = scheduler;
  }

  /** Counts the costliest model of each stage, as if every turn used it. */
  async calls(models: readonly ModelName[], fixedLines = false): Promise<number | undefined> {
    let totalMs = 0;
    for (const role of ['stt', 'llm', 'tts']) {
      const costs = models.filter((name) => MODELS[name].role === role).map((name) => this.turnCostMs(name));
      const share = role === 'tts' && fixedLines ? UNCACHED_SHARE_OF_FIXED_LINES : 1;
      totalMs += share * Math.max(0, ...(await Promise.all(costs)));
    }
    return totalMs > 0 ? Math.max(1, Math.floor((TURN_MS * USABLE_SHARE) / totalMs)) : undefined;
  }

  /** Loads, warms and times the model on the first call, and remembers the result. */
  async turnCostMs(name: ModelName): Promise<number> {
    if (name === 'silero-vad') return 0;
    await this.#modelCache.get(name);
    const cost = this.#turnCostsMs.get(name) ?? this.#measure(name);
    this.#turnCostsMs.set(name, cost);
    return cost;
  }

  async #measure(name: EngineModelName): Promise<number> {
    const dueAt = () => performance.now() + REHEARSAL_SLACK_MS;
    const model = await this.#modelCache.get(name);
    const run = () => this.#scheduler.run(dueAt(), paced(timed(warmUp(model)), dueAt));
    const firstMs = await run();
    // A chat model would find its prompt in the cache.
    const repeats = ['stt', 'tts'].includes(MODELS[name].role) && firstMs < MAX_REPEATED_MS;
    return repeats ? Math.min(firstMs, await run()) : firstMs;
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
