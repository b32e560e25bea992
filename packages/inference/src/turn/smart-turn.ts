import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { floats, output } from '../onnx/session.ts';
import { buildLogMel, MEL_RATE } from '../speech/log-mel-graph.ts';

const WINDOW_SAMPLES = 8 * MEL_RATE;

/** Judges from the sound of a turn whether the speaker has finished. */
export class SmartTurn {
  readonly #logMel: InferenceSession;
  readonly #classifier: InferenceSession;

  private constructor(logMel: InferenceSession, classifier: InferenceSession) {
    this.#logMel = logMel;
    this.#classifier = classifier;
  }

  static async load(source: ModelSource): Promise<SmartTurn> {
    return new SmartTurn(
      await source.session(buildLogMel({ normalize: true })),
      await source.session(source.path('smart-turn-v3.2-cpu.onnx')),
    );
  }

  /** The probability that the turn is over. */
  async finished(samples: Float32Array): Promise<number> {
    const recent = samples.subarray(-WINDOW_SAMPLES);
    const window = new Float32Array(WINDOW_SAMPLES);
    window.set(recent, WINDOW_SAMPLES - recent.length);
    const spectrogram = await this.#logMel.run({ samples: new Tensor(window, [1, 1, WINDOW_SAMPLES]) });
    const outputs = await this.#classifier.run({ input_features: output(spectrogram, 'features') });
    // Despite its name, this output is a probability.
    return floats(outputs, 'logits')[0] as number;
  }
}
