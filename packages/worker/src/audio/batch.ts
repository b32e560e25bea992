import type { AudioFormat, PackedFormat } from '@trunkline/audio';

/** What the audio thread does with one stream. */
export type AudioJob =
  | { readonly type: 'vad'; readonly from: AudioFormat }
  | { readonly type: 'convert'; readonly from: PackedFormat; readonly to: PackedFormat }
  | { readonly type: 'process'; readonly from: AudioFormat };

export type StreamSpec = AudioJob & { readonly id: number };

/** One tick's work for the audio thread, which does it in the order of these fields. */
export interface Batch {
  /** If true, `open` lists every stream, and the thread forgets all others. A new thread accepts only such a batch. */
  readonly restart: boolean;
  readonly open: readonly StreamSpec[];
  /** The streams' audio, as a `ChunkWriter` packs it. */
  readonly chunks: Uint8Array;
  readonly finish: readonly number[];
  readonly close: readonly number[];
}

export interface BatchResult {
  /** For each VAD window: its stream's id, its number in that stream, its probability and its level. */
  readonly windows: Float64Array;
  readonly chunks: Uint8Array;
  /** The streams that failed. The thread has closed them. */
  readonly failures: readonly { readonly id: number; readonly message: string }[];
}

const HEADER_BYTES = 16;

/** Packs many streams' audio into one buffer, which crosses to the other thread without a copy. */
export class ChunkWriter {
  #bytes = new Uint8Array(64 * 1024);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  /** `position` counts the bytes of the stream before `audio`, so that its reader can tell when some are missing. */
  write(id: number, audio: Uint8Array, position = 0): void {
    const end = this.#length + HEADER_BYTES + audio.length;
    if (end > this.#bytes.length) this.#grow(2 * end);
    this.#view.setUint32(this.#length, id, true);
    this.#view.setUint32(this.#length + 4, audio.length, true);
    this.#view.setFloat64(this.#length + 8, position, true);
    this.#bytes.set(audio, this.#length + HEADER_BYTES);
    this.#length = end;
  }

  copy(): Uint8Array<ArrayBuffer> {
    return this.#bytes.slice(0, this.#length);
  }

  clear(): void {
    this.#length = 0;
  }

  #grow(size: number): void {
    const larger = new Uint8Array(size);
    larger.set(this.#bytes);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}

export function readChunks(
  chunks: Uint8Array,
  onChunk: (id: number, audio: Uint8Array, position: number) => void,
): void {
  const view = new DataView(chunks.buffer, chunks.byteOffset, chunks.byteLength);
  for (let at = 0; at < chunks.length; ) {
    const from = at + HEADER_BYTES;
    const to = from + view.getUint32(at + 4, true);
    onChunk(view.getUint32(at, true), chunks.subarray(from, to), view.getFloat64(at + 8, true));
    at = to;
  }
}
