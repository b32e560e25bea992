import { readFile } from 'node:fs/promises';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { floats, int64Tensor } from '../onnx/session.ts';
import { koreanIpa } from './korean-ipa.ts';

/** Japanese, Mandarin and Spanish. Each lacks some of Korean's sounds, and their mean is clearer than any of them. */
const VOICES = ['jf_alpha', 'zf_xiaoxiao', 'ef_dora'];
const STYLE_SIZE = 256;
/** The model cannot stream, so it gets a clause at a time. This bounds a step, and keeps far below its 510 tokens. */
const CLAUSE = /\S.{0,99}?(?:[,.!?](?= |$)|$)|\S.{0,99}(?= )|\S{1,100}/g;
/** The voice's own pace is too quick for sounds that are foreign to it. */
const PACE = 0.9;

/** Reads Korean with Kokoro, which never learnt it: a blend of its voices is given Korean sounds. */
export class KoreanKokoro {
  readonly sampleRate = 24000;
  readonly #session: InferenceSession;
  readonly #vocabulary: Readonly<Record<string, number>>;
  /** A row for each length of input. */
  readonly #styles: Float32Array;

  private constructor(session: InferenceSession, vocabulary: Record<string, number>, styles: Float32Array) {
    this.#session = session;
    this.#vocabulary = vocabulary;
    this.#styles = styles;
  }

  static async load(source: ModelSource): Promise<KoreanKokoro> {
    const { model } = await source.json<{ model: { vocab: Record<string, number> } }>('tokenizer.json');
    const files = await Promise.all(VOICES.map((name) => readFile(source.path(`${name}.bin`))));
    const styles = files
      .map((file) => new Float32Array(new Uint8Array(file).buffer).map((value) => value / VOICES.length))
      .reduce((sum, voice) => sum.map((value, index) => value + (voice[index] as number)));
    return new KoreanKokoro(await source.session(source.path('model.onnx')), model.vocab, styles);
  }

  /** Yields the samples of each clause. */
  async *speak(text: string, speed: number): AsyncGenerator<Float32Array | undefined, void> {
    for (const clause of koreanIpa(text).match(CLAUSE) ?? []) {
      if (!/\p{L}/u.test(clause)) continue;
      const ids = [...clause].flatMap((symbol) => this.#vocabulary[symbol] ?? []);
      const style = this.#styles.slice(ids.length * STYLE_SIZE, (ids.length + 1) * STYLE_SIZE);
      const outputs = await this.#session.run({
        input_ids: int64Tensor([0, ...ids, 0], [1, ids.length + 2]),
        style: new Tensor(style, [1, STYLE_SIZE]),
        speed: new Tensor(Float32Array.of(speed * PACE), [1]),
      });
      yield floats(outputs, 'waveform');
    }
  }
}
