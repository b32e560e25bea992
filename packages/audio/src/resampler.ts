import { type FilterBank, filterBank, isSimpleRatio } from './filter-bank.ts';
import { filterByRow, filterBySample, scratch } from './filter-kernels.ts';
import { isSampleRate, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE } from './format.ts';

const BLOCK_SAMPLES = 4096;

/**
 * Changes the sample rate of a stream. The output lines up with the input, and does not depend on how the input is
 * cut into chunks. The last 36 samples of the lower rate (4.5 ms at 8 kHz) wait for the next push or for `flush`.
 */
export class Resampler {
  readonly #bank: FilterBank;
  readonly #filter: typeof filterByRow;
  /** Input that later outputs still depend on. */
  readonly #history: Float32Array;
  #held = 0;
  #phase = 0;

  constructor(fromRate: number, toRate: number) {
    if (!isSampleRate(fromRate) || !isSampleRate(toRate)) {
      throw new RangeError(
        `Cannot resample ${fromRate} Hz to ${toRate} Hz: a rate is a whole number from ${MIN_SAMPLE_RATE} to ${MAX_SAMPLE_RATE}.`,
      );
    }
    this.#bank = filterBank(fromRate, toRate);
    this.#filter = isSimpleRatio(this.#bank.up, this.#bank.down) ? filterByRow : filterBySample;
    this.#history = new Float32Array(this.#bank.taps);
    this.#reset();
  }

  push(samples: Float32Array): Float32Array<ArrayBuffer> {
    const output = new Float32Array(this.#outputLength(samples.length));
    if (samples.length <= BLOCK_SAMPLES) {
      this.#pushBlock(samples, output);
      return output;
    }
    for (let read = 0, written = 0; read < samples.length; read += BLOCK_SAMPLES) {
      const block = samples.subarray(read, read + BLOCK_SAMPLES);
      const end = written + this.#outputLength(block.length);
      this.#pushBlock(block, output.subarray(written, end));
      written = end;
    }
    return output;
  }

  /** Returns the last of the stream's output, and resets for a new stream. */
  flush(): Float32Array<ArrayBuffer> {
    const tail = this.push(new Float32Array(this.#bank.taps / 2));
    this.#reset();
    return tail;
  }

  #outputLength(inputLength: number): number {
    const { up, down, taps } = this.#bank;
    return Math.max(0, Math.ceil(((this.#held + inputLength - taps + 1) * up - this.#phase) / down));
  }

  #pushBlock(samples: Float32Array, output: Float32Array): void {
    const { up, down } = this.#bank;
    scratch.set(this.#history);
    scratch.set(samples, this.#held);
    this.#filter(this.#bank, this.#phase, output);

    const next = this.#phase + output.length * down;
    const used = Math.floor(next / up);
    this.#held += samples.length - used;
    this.#phase = next % up;
    this.#history.set(scratch.subarray(used, used + this.#held));
  }

  /** Starting on half a filter of silence centres the first output on the first input. */
  #reset(): void {
    this.#history.fill(0);
    this.#held = this.#bank.taps / 2 - 1;
    this.#phase = 0;
  }
}
