import { readFile } from 'node:fs/promises';
import type { Encoding } from '@trunkline/audio';
import { modelPath } from '../models/folder.ts';
import { readOnnx } from '../onnx/format.ts';
import { createSession } from '../onnx/session.ts';
import { WindowBatch, type WindowListener } from './batch.ts';
import { buildFlatVad } from './flat-graph.ts';
import { NoiseGate } from './noise-gate.ts';
import { type VadRate, VadStream } from './stream.ts';
import { findWeights } from './weights.ts';

/** Silero's voice activity detector, run for many calls at once. */
export class SileroVad {
  readonly #narrowband: WindowBatch;
  readonly #wideband: WindowBatch;

  private constructor(narrow: WindowBatch, wide: WindowBatch) {
    this.#narrowband = narrow;
    this.#wideband = wide;
  }

  static async load(modelsDir: string): Promise<SileroVad> {
    const published = await readFile(modelPath(modelsDir, 'silero-vad', 'model.onnx'));
    const { graph } = readOnnx(published);
    const batchAt = async (rate: VadRate) => {
      const weights = findWeights(graph, rate);
      return new WindowBatch(await createSession(weights ? buildFlatVad(weights, rate) : published), rate);
    };
    return new SileroVad(await batchAt(8000), await batchAt(16000));
  }

  /** The stream skips windows that hold only line noise. A `VadStream` that is made without a gate skips none. */
  createStream(rate: VadRate, encoding: Encoding): VadStream {
    return new VadStream(rate, encoding, new NoiseGate());
  }

  /**
   * Judges every whole window written to `streams`, each stream's in order.
   * List a stream once, and let one run end before the next starts.
   */
  async run(streams: readonly VadStream[], onWindow: WindowListener): Promise<void> {
    // A window needs the state that the one before it left, so a round takes at most one from each stream.
    for (let more = true; more; ) {
      more = false;
      for (let index = 0; index < streams.length; index++) {
        const stream = streams[index] as VadStream;
        if (!stream.hasWindow) continue;
        const batch = stream.rate === 8000 ? this.#narrowband : this.#wideband;
        batch.add(stream, index, onWindow);
        more ||= stream.hasWindow;
        if (batch.full) await batch.run(onWindow);
      }
      if (!this.#narrowband.empty) await this.#narrowband.run(onWindow);
      if (!this.#wideband.empty) await this.#wideband.run(onWindow);
    }
  }
}
