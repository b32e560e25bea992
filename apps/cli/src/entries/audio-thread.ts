import { AudioProcessor } from '@trunkline/worker/audio-thread';
import { Piscina } from 'piscina';

let processor: Promise<AudioProcessor> | undefined;

// Loaded by the first batch, so that a failure rejects that batch instead of restarting the thread for ever.
export default async function (...batch: Parameters<AudioProcessor['process']>) {
  processor ??= AudioProcessor.load(Piscina.workerData.modelsDir);
  return (await processor).process(...batch);
}
