import { readFile } from 'node:fs/promises';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { readOnnx, writeOnnx } from '../onnx/format.ts';
import { floats, int64Tensor, output } from '../onnx/session.ts';
import { stagesOf } from '../onnx/stages.ts';
import { koreanIpa } from './korean-ipa.ts';

/** Japanese, Mandarin and Spanish. Each lacks some of Korean's sounds, and their mean is clearer than any of them. */
const VOICES = ['jf_alpha', 'zf_xiaoxiao', 'ef_dora'];
const STYLE_SIZE = 256;
/** The model cannot stream, so it gets a clause at a time. That keeps far below its 510 tokens. */
const CLAUSE = /\S.{0,99}?(?:[,.!?](?= |$)|$)|\S.{0,99}(?= )|\S{1,100}/g;
/**
 * A clause takes seconds to make, and no transcript can wait that long. So the graph is cut into steps: the pitch, then
 * each block.
 */
const CUT_POINT = /(?:F0_proj\/Conv|decode\.3\/Div_4|(?:noise_res|resblocks)\.\d\/Add_8)_output_0$/;
/** The voice's default pace is too quick for sounds that the voice was not trained on. */
const PACE = 0.9;

/** Speaks Korean with Kokoro, which was not trained on Korean, by giving Korean phonemes to a blend of its voices. */
export class KoreanKokoro {
  readonly sampleRate = 24000;
  readonly #stages: readonly InferenceSession[];
  readonly #vocabulary: Readonly<Record<string, number>>;
  /** The style vectors, one row for each length of input. */
  readonly #styles: Float32Array;

  private constructor(stages: InferenceSession[], vocabulary: Record<string, number>, styles: Float32Array) {
    this.#stages = stages;
    this.#vocabulary = vocabulary;
    this.#styles = styles;
  }

  static async load(source: ModelSource): Promise<KoreanKokoro> {
    const { model } = await source.json<{ model: { vocab: Record<string, number> } }>('tokenizer.json');
    const files = await Promise.all(VOICES.map((name) => readFile(source.path(`${name}.bin`))));
    const styles = files
      .map((file) => new Float32Array(new Uint8Array(file).buffer).map((value) => value / VOICES.length))
      .reduce((sum, voice) => sum.map((value, index) => value + (voice[index] as number)));
    const stages: InferenceSession[] = [];
    for (const stage of stagesOf(readOnnx(await readFile(source.path('model.onnx'))), CUT_POINT)) {
      stages.push(await source.session(writeOnnx(stage)));
    }
    return new KoreanKokoro(stages, model.vocab, styles);
  }

  /** Yields after each step: the samples of a clause, or nothing. */
  async *speak(text: string, speed: number): AsyncGenerator<Float32Array | undefined, void> {
    for (const clause of koreanIpa(text).match(CLAUSE) ?? []) {
      if (!/\p{L}/u.test(clause)) continue;
      const ids = [...clause].flatMap((symbol) => this.#vocabulary[symbol] ?? []);
      const style = this.#styles.slice(ids.length * STYLE_SIZE, (ids.length + 1) * STYLE_SIZE);
      const values: Record<string, Tensor> = {
        input_ids: int64Tensor([0, ...ids, 0], [1, ids.length + 2]),
        style: new Tensor(style, [1, STYLE_SIZE]),
        speed: new Tensor(Float32Array.of(speed * PACE), [1]),
      };
      for (const stage of this.#stages) {
        const feeds = Object.fromEntries(stage.inputNames.map((name) => [name, output(values, name)]));
        Object.assign(values, await stage.run(feeds));
        yield values.waveform && floats(values, 'waveform');
      }
    }
  }
}
