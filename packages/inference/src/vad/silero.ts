import { modelPath } from '../models/folder.ts';
import { createSession } from '../onnx/session.ts';
import { WindowBatch, type WindowListener } from './batch.ts';
import { type VadRate, VadStream } from './stream.ts';

/** Silero's voice activity detector, run for many calls at once. */
export class SileroVad {
  readonly #narrow: WindowBatch;
  readonly #wide: WindowBatch;

  private constructor(narrow: WindowBatch, wide: WindowBatch) {
    this.#narrow = narrow;
    this.#wide = wide;
  }

  static async load(modelsDir: string): Promise<SileroVad> {
    const session = await createSession(modelPath(modelsDir, 'silero-vad', 'model.onnx'));
    return new SileroVad(new WindowBatch(session, 8000), new WindowBatch(session, 16000));
  }

  createStream(rate: VadRate): VadStream {
    return new VadStream(rate);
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
        batch.add(stream, index);
        more ||= stream.hasWindow;
        if (batch.full) await batch.run(onWindow);
      }
      if (!this.#narrow.empty) await this.#narrow.run(onWindow);
      if (!this.#wide.empty) await this.#wide.run(onWindow);
    }
  }
}
