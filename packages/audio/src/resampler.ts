import { type FilterBank, filterBank } from './filter-bank.ts';

/**
 * Changes the sample rate of a stream. The output lines up with the input, and does not depend on how the input is
 * cut into chunks. About 4.5 ms of audio (at 8 kHz; less at higher rates) waits for the next push or for `flush`.
 */
export class Resampler {
  readonly #bank: FilterBank;
  #history: Float64Array;
  #phase = 0;

  constructor(fromRate: number, toRate: number) {
    this.#bank = filterBank(fromRate, toRate);
    this.#history = new Float64Array(this.#bank.taps / 2 - 1);
  }

  push(samples: Float32Array): Float32Array<ArrayBuffer> {
    const { up, down, taps, weights } = this.#bank;
    const input = new Float64Array(this.#history.length + samples.length);
    input.set(this.#history);
    input.set(samples, this.#history.length);
    const output = new Float32Array(Math.max(0, Math.ceil(((input.length - taps + 1) * up - this.#phase) / down)));
    for (let n = 0; n < output.length; n++) {
      const position = this.#phase + n * down;
      const start = Math.floor(position / up);
      const row = (position % up) * taps;
      let sum = 0;
      for (let k = 0; k < taps; k++) sum += (weights[row + k] as number) * (input[start + k] as number);
      output[n] = sum;
    }
    const next = this.#phase + output.length * down;
    this.#history = input.slice(Math.floor(next / up));
    this.#phase = next % up;
    return output;
  }

  /** Returns the end of the stream, and makes ready for a new one. */
  flush(): Float32Array<ArrayBuffer> {
    const tail = this.push(new Float32Array(this.#bank.taps / 2));
    this.#history = new Float64Array(this.#bank.taps / 2 - 1);
    this.#phase = 0;
    return tail;
  }
}
