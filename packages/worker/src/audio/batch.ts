import type { PackedFormat } from '@trunkline/audio';

/** With `to`, a conversion; without, voice detection. */
export interface StreamSpec {
  readonly id: number;
  readonly from: PackedFormat;
  readonly to?: PackedFormat;
}

/** One tick's work for the pool, done in the order of its fields. */
export interface Batch {
  readonly open: readonly StreamSpec[];
  /** Written by a `ChunkWriter`. */
  readonly chunks: Uint8Array;
  readonly finish: readonly number[];
  readonly close: readonly number[];
}

export interface BatchResult {
  /** Stream id, probability and level of each VAD window. */
  readonly windows: Float64Array;
  readonly chunks: Uint8Array;
}

const HEADER_BYTES = 8;

/** Packs many streams' audio into one buffer, which crosses to the other thread without a copy. */
export class ChunkWriter {
  #bytes = new Uint8Array(64 * 1024);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  write(id: number, audio: Uint8Array): void {
    const end = this.#length + HEADER_BYTES + audio.length;
    if (end > this.#bytes.length) this.#grow(2 * end);
    this.#view.setUint32(this.#length, id, true);
    this.#view.setUint32(this.#length + 4, audio.length, true);
    this.#bytes.set(audio, this.#length + HEADER_BYTES);
    this.#length = end;
  }

  take(): Uint8Array<ArrayBuffer> {
    const taken = this.#bytes.slice(0, this.#length);
    this.#length = 0;
    return taken;
  }

  #grow(size: number): void {
    const larger = new Uint8Array(size);
    larger.set(this.#bytes);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}

export function readChunks(chunks: Uint8Array, onChunk: (id: number, audio: Uint8Array) => void): void {
  const view = new DataView(chunks.buffer, chunks.byteOffset, chunks.byteLength);
  for (let at = 0; at < chunks.length; ) {
    const from = at + HEADER_BYTES;
    const to = from + view.getUint32(at + 4, true);
    onChunk(view.getUint32(at, true), chunks.subarray(from, to));
    at = to;
  }
}
