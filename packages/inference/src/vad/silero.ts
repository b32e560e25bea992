import { readFile } from 'node:fs/promises';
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
  readonly #narrow: WindowBatch;
  readonly #wide: WindowBatch;

  private constructor(narrow: WindowBatch, wide: WindowBatch) {
    this.#narrow = narrow;
    this.#wide = wide;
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

  /** With `everyWindow`, the model also runs on what is only the line's noise. */
  createStream(rate: VadRate, { everyWindow = false } = {}): VadStream {
    return new VadStream(rate, everyWindow ? undefined : new NoiseGate());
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
        const batch = stream.rate === 8000 ? this.#narrow : this.#wide;
        const level = stream.level();
        if (stream.gate?.skips(level)) onWindow(index, stream.gate.probability, level);
        else batch.add(stream, index, level);
        stream.advance();
        more ||= stream.hasWindow;
        if (batch.full) await batch.run(onWindow);
      }
      if (!this.#narrow.empty) await this.#narrow.run(onWindow);
      if (!this.#wide.empty) await this.#wide.run(onWindow);
    }
  }
}
