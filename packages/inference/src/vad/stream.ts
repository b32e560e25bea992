import { type AudioFormat, bytesPerSample, decodeInto, type Encoding, silence } from '@trunkline/audio';
import type { NoiseGate } from './noise-gate.ts';

export type VadRate = 8000 | 16000;

/** The size of each of the LSTM's two state vectors. */
export const STATE_SIZE = 128;
const CONTEXT_MS = 4;
const WINDOW_MS = 32;

/** The model reads 32 ms at a time, after the last 4 ms of the window before. */
export function windowShape(rate: VadRate): { contextSize: number; rowSize: number } {
  return { contextSize: (rate * CONTEXT_MS) / 1000, rowSize: (rate * (CONTEXT_MS + WINDOW_MS)) / 1000 };
}

/**
 * One call's audio on its way to the model, and the model's memory of that call. The audio waits in its own encoding,
 * since the cost of a frame among hundreds of calls is mostly the memory that it touches.
 */
export class VadStream {
  readonly rate: VadRate;
  readonly gate: NoiseGate | undefined;
  readonly hidden = new Float32Array(STATE_SIZE);
  readonly cell = new Float32Array(STATE_SIZE);
  readonly #format: AudioFormat;
  readonly #contextBytes: number;
  readonly #rowBytes: number;
  /** Between `#start` and `#end`: the context, then the audio not yet judged. */
  #bytes: Uint8Array;
  #start = 0;
  #end = 0;

  constructor(rate: VadRate, encoding: Encoding, gate?: NoiseGate) {
    const { contextSize, rowSize } = windowShape(rate);
    this.rate = rate;
    this.gate = gate;
    this.#format = { encoding, sampleRate: rate };
    this.#contextBytes = contextSize * bytesPerSample(this.#format);
    this.#rowBytes = rowSize * bytesPerSample(this.#format);
    this.#bytes = new Uint8Array(this.#rowBytes * 3);
    this.write(silence(this.#format, CONTEXT_MS));
  }

  get hasWindow(): boolean {
    return this.#end - this.#start >= this.#rowBytes;
  }

  /** Copies any amount of audio, which may end in mid-sample. */
  write(audio: Uint8Array): void {
    if (this.#end + audio.length > this.#bytes.length) this.#makeRoom(audio.length);
    this.#bytes.set(audio, this.#end);
    this.#end += audio.length;
  }

  /** Decodes the next window, context first, into `rows` at `offset`, and moves past it. */
  takeWindow(rows: Float32Array, offset: number): void {
    decodeInto(this.#format, this.#bytes.subarray(this.#start, this.#start + this.#rowBytes), rows, offset);
    this.#start += this.#rowBytes - this.#contextBytes;
  }

  #makeRoom(more: number): void {
    const kept = this.#end - this.#start;
    this.#bytes.copyWithin(0, this.#start, this.#end);
    this.#start = 0;
    this.#end = kept;
    if (kept + more <= this.#bytes.length) return;
    const larger = new Uint8Array(kept + more + this.#rowBytes);
    larger.set(this.#bytes);
    this.#bytes = larger;
  }
}
