import type { NoiseGate } from './noise-gate.ts';

export type VadRate = 8000 | 16000;

/** The size of each of the LSTM's two state vectors. */
export const STATE_SIZE = 128;

/** The model reads 32 ms at a time, after the last 4 ms of the window before. */
export function windowShape(rate: VadRate): { contextSize: number; rowSize: number } {
  return { contextSize: rate / 250, rowSize: (rate * 36) / 1000 };
}

/** One call's audio on its way to the model, and the model's memory of that call. */
export class VadStream {
  readonly rate: VadRate;
  readonly gate: NoiseGate | undefined;
  readonly hidden = new Float32Array(STATE_SIZE);
  readonly cell = new Float32Array(STATE_SIZE);
  readonly #contextSize: number;
  readonly #rowSize: number;
  /** Between `#start` and `#end`: the context, then the samples not yet judged. */
  #samples: Float32Array;
  #start = 0;
  #end: number;

  constructor(rate: VadRate, gate?: NoiseGate) {
    const { contextSize, rowSize } = windowShape(rate);
    this.rate = rate;
    this.gate = gate;
    this.#contextSize = contextSize;
    this.#rowSize = rowSize;
    this.#samples = new Float32Array(rowSize * 3);
    this.#end = contextSize;
  }

  get hasWindow(): boolean {
    return this.#end - this.#start >= this.#rowSize;
  }

  /** Copies any number of samples, scaled to ±1. */
  write(samples: Float32Array): void {
    if (this.#end + samples.length > this.#samples.length) this.#makeRoom(samples.length);
    this.#samples.set(samples, this.#end);
    this.#end += samples.length;
  }

  /** The next window's RMS. */
  level(): number {
    const samples = this.#samples;
    const end = this.#start + this.#rowSize;
    let energy = 0;
    for (let i = this.#start + this.#contextSize; i < end; i++)
      energy += (samples[i] as number) * (samples[i] as number);
    return Math.sqrt(energy / (this.#rowSize - this.#contextSize));
  }

  /** Copies the next window, context first, to `rows` at `offset`. */
  copyWindow(rows: Float32Array, offset: number): void {
    rows.set(this.#samples.subarray(this.#start, this.#start + this.#rowSize), offset);
  }

  advance(): void {
    this.#start += this.#rowSize - this.#contextSize;
  }

  #makeRoom(more: number): void {
    const kept = this.#end - this.#start;
    this.#samples.copyWithin(0, this.#start, this.#end);
    this.#start = 0;
    this.#end = kept;
    if (kept + more <= this.#samples.length) return;
    const larger = new Float32Array(kept + more + this.#rowSize);
    larger.set(this.#samples);
    this.#samples = larger;
  }
}
