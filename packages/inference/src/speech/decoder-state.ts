import { type InferenceSession, Tensor } from 'onnxruntime-node';
import { floats, int64Tensor, output } from '../onnx/session.ts';

/** The decoder's state for one transcript. The self-attention cache goes in as `past.N` and out as `present.N`. */
export class DecoderState {
  readonly #session: InferenceSession;
  readonly #feeds: Record<string, Tensor>;
  readonly #slots: number[];
  #position = 0;

  /**
   * `crossAttention` holds the audio's keys and values, which the graphs name `heard.N`. Each is shaped [1, heads,
   * frames, size].
   */
  constructor(session: InferenceSession, crossAttention: InferenceSession.ReturnType) {
    const [, heads, , size] = output(crossAttention, 'heard.0').dims as [number, number, number, number];
    const nothing = new Tensor(new Float32Array(0), [1, heads, 0, size]);
    this.#session = session;
    this.#feeds = { ...crossAttention };
    this.#slots = Object.keys(crossAttention).map((_, slot) => slot);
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
