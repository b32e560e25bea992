import { Readable } from 'node:stream';
import { setImmediate as yieldToLoop } from 'node:timers/promises';

/** While the database stores one batch, this process prepares the next. */
export const BATCHES_AT_ONCE = 3;

export function storeBatches<Batch>(batches: AsyncIterable<Batch>, store: (batch: Batch) => Promise<unknown>) {
  const storeOne = async (batch: Batch) => {
    await store(batch);
    // SQLite's queries never leave the event loop, which has requests to answer too.
    await yieldToLoop();
  };
  return Readable.from(batches, { highWaterMark: 1 }).forEach(storeOne, { concurrency: BATCHES_AT_ONCE });
}
