import { type FilterBank, filterBank } from './filter-bank.ts';
import { isSampleRate, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE } from './format.ts';

/** What a resampled stream keeps between chunks: the input that later outputs still depend on, and its place in it. */
export class FilterHistory {
  readonly bank: FilterBank;
  /** The next output lies `phase / up` of a sample after the one that begins at the first held input. */
  phase = 0;
  readonly #samples: Float32Array;
  #held = 0;

  constructor(fromRate: number, toRate: number) {
    if (!isSampleRate(fromRate) || !isSampleRate(toRate)) {
      throw new RangeError(
        `Cannot resample ${fromRate} Hz to ${toRate} Hz: a rate is a whole number from ${MIN_SAMPLE_RATE} to ${MAX_SAMPLE_RATE}.`,
      );
    }
    this.bank = filterBank(fromRate, toRate);
    this.#samples = new Float32Array(this.bank.taps);
    this.reset();
  }

  /** This much silence at the end of a stream brings out the last of its output. */
  get tailLength(): number {
    return this.bank.taps / 2;
  }

  outputLength(inputLength: number): number {
    const { up, down, taps } = this.bank;
    return Math.max(0, Math.ceil(((this.#held + inputLength - taps + 1) * up - this.phase) / down));
  }

  /** Puts the held input at `start`, where `taps` samples must fit, and returns where the new input belongs. */
  copyTo(signal: Float32Array | Float64Array, start: number): number {
    signal.set(this.#samples, start);
    return start + this.#held;
  }

  /** Moves past all outputs of the held input at `start` and the new input after it. */
  advance(signal: Float32Array | Float64Array, start: number, inputLength: number): void {
    const { up, down } = this.bank;
    const next = this.phase + this.outputLength(inputLength) * down;
    const used = Math.floor(next / up);
    this.#held += inputLength - used;
    this.phase = next % up;
    this.#samples.set(signal.subarray(start + used, start + used + this.#held));
  }

  /** Starting on half a filter of silence centres the first output on the first input. */
  reset(): void {
    this.#samples.fill(0);
    this.#held = this.tailLength - 1;
    this.phase = 0;
  }
}
