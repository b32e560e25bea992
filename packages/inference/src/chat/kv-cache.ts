const GROWTH_TOKENS = 64;

export interface CacheShape {
  /** There are two slots for each layer: the layer's keys, then its values. */
  readonly slots: number;
  readonly heads: number;
  readonly headSize: number;
}

/** The attention keys and values of a run of tokens, laid out as [slot, head, capacity, size]. */
export class KvCache {
  readonly tokens: number[];
  readonly #shape: CacheShape;
  #room = 0;
  #values = new Float32Array(0);

  /** Starts empty, or with the first `length` tokens of `source`. */
  constructor(shape: CacheShape, source?: KvCache, length = 0) {
    this.#shape = shape;
    this.tokens = source?.tokens.slice(0, length) ?? [];
    this.#moveFrom(source ?? this, length);
  }

  get byteLength(): number {
    return this.#values.byteLength;
  }

  get slotDims(): number[] {
    return [1, this.#shape.heads, this.#room, this.#shape.headSize];
  }

  slot(index: number): Float32Array {
    const size = this.#values.length / this.#shape.slots;
    return this.#values.subarray(index * size, (index + 1) * size);
  }

  reserve(moreTokens: number): void {
    if (this.tokens.length + moreTokens > this.#room) this.#moveFrom(this, this.tokens.length + moreTokens);
  }

  /** `added` is laid out as [slot, head, token, size]. Call `reserve` first. */
  append(tokens: readonly number[], added: Float32Array): void {
    this.#copyRows(added, tokens.length, tokens.length, this.tokens.length);
    this.tokens.push(...tokens);
  }

  forgetLast(count: number): void {
    this.tokens.length -= count;
  }

  #moveFrom(source: KvCache, tokensNeeded: number): void {
    const { slots, heads, headSize } = this.#shape;
    const values = source.#values;
    const room = source.#room;
    this.#room = (Math.floor(tokensNeeded / GROWTH_TOKENS) + 1) * GROWTH_TOKENS;
    this.#values = new Float32Array(slots * heads * this.#room * headSize);
    this.#copyRows(values, room, this.tokens.length, 0);
  }

  #copyRows(from: Float32Array, fromRoom: number, count: number, toPosition: number): void {
    const { slots, heads, headSize } = this.#shape;
    for (let row = 0; row < slots * heads; row++) {
      const start = row * fromRoom * headSize;
      this.#values.set(from.subarray(start, start + count * headSize), (row * this.#room + toPosition) * headSize);
    }
  }
}
