import { oneStep, type Scheduler } from './scheduler.ts';

const MAX_BATCH = 32;
/** A batch is cheap and a turn waits for it, so a batch goes ahead of all work that is not badly overdue. */
const HEAD_START_MS = 1000;

interface Waiting<Item, Result> {
  readonly item: Item;
  readonly signal: AbortSignal;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Gathers items from every call into batches. The batcher never waits for more items: a batch is what arrived during
 * the last step.
 */
export class Batcher<Item, Result> {
  readonly #scheduler: Scheduler;
  readonly #runBatch: (items: Item[]) => Promise<Result[]>;
  #filling: Waiting<Item, Result>[] | undefined;

  constructor(scheduler: Scheduler, runBatch: (items: Item[]) => Promise<Result[]>) {
    this.#scheduler = scheduler;
    this.#runBatch = runBatch;
  }

  add(item: Item, signal: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (!this.#filling || this.#filling.length === MAX_BATCH) this.#filling = this.#schedule();
      this.#filling.push({ item, signal, resolve, reject });
    });
  }

  #schedule(): Waiting<Item, Result>[] {
    const batch: Waiting<Item, Result>[] = [];
    void this.#scheduler.run(
      performance.now() - HEAD_START_MS,
      oneStep(() => this.#run(batch)),
    );
    return batch;
  }

  async #run(batch: Waiting<Item, Result>[]): Promise<void> {
    if (this.#filling === batch) this.#filling = undefined;
    for (const { signal, reject } of batch) if (signal.aborted) reject(signal.reason);
    const wanted = batch.filter(({ signal }) => !signal.aborted);
    try {
      const results = await this.#runBatch(wanted.map(({ item }) => item));
      for (const [index, { resolve }] of wanted.entries()) resolve(results[index] as Result);
    } catch (error) {
      for (const { reject } of wanted) reject(error);
    }
  }
}
