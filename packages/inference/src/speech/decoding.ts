import { type InferenceSession, Tensor } from 'onnxruntime-node';
import { floats, int64Tensor, output } from '../onnx/session.ts';

/** One transcript's way through a speech model's decoder, which keeps its attention in `past.N` and `present.N`. */
export class Decoding {
  readonly #session: InferenceSession;
  readonly #feeds: Record<string, Tensor>;
  readonly #slots: number[];
  #position = 0;

  /** `heard` is the audio's keys and values, `heard.N`, each shaped [1, heads, frames, size]. */
  constructor(session: InferenceSession, heard: InferenceSession.ReturnType) {
    const [, heads, , size] = output(heard, 'heard.0').dims as [number, number, number, number];
    const nothing = new Tensor(new Float32Array(0), [1, heads, 0, size]);
    this.#session = session;
    this.#feeds = { ...heard };
    this.#slots = Object.keys(heard).map((_, slot) => slot);
    for (const slot of this.#slots) this.#feeds[`past.${slot}`] = nothing;
  }

  /** The logits of what follows `tokens`. */
  async read(tokens: readonly number[]): Promise<Float32Array> {
    const feeds = this.#feeds;
    const positions = tokens.map(() => this.#position++);
    feeds.tokens = int64Tensor(tokens, [1, tokens.length]);
    feeds.positions = int64Tensor(positions, [tokens.length]);
    const outputs = await this.#session.run(feeds);
    for (const slot of this.#slots) feeds[`past.${slot}`] = output(outputs, `present.${slot}`);
    return floats(outputs, 'logits');
  }
}
