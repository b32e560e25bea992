import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { AudioThread } from '@trunkline/worker/audio-thread';
import { Piscina } from 'piscina';

/**
 * Forces a garbage collection every half minute. This thread's heap is so small that V8 would hardly ever run a full
 * one, while the native buffers that its garbage holds pile up.
 */
const BATCHES_PER_COLLECTION = 1500;

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

let batches = 0;
let thread: Promise<AudioThread> | undefined;

// Loaded by the first batch, so that a failure rejects that batch instead of restarting the thread for ever.
export default async function (...batch: Parameters<AudioThread['process']>) {
  if (++batches % BATCHES_PER_COLLECTION === 0) collectGarbage();
  thread ??= AudioThread.load(Piscina.workerData.modelsDir);
  return (await thread).process(...batch);
}
