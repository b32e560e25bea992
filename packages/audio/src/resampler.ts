import { isSimpleRatio } from './filter-bank.ts';
import { FilterHistory } from './filter-history.ts';
import { filterByRow, filterBySample, scratch } from './filter-kernels.ts';

const BLOCK_SAMPLES = 4096;

/**
 * Changes the sample rate of a stream. The output lines up with the input, and does not depend on how the input is
 * cut into chunks. The last 36 samples of the lower rate (4.5 ms at 8 kHz) wait for the next push or for `flush`.
 */
export class Resampler {
  readonly #history: FilterHistory;
  readonly #filter: typeof filterByRow;

  constructor(fromRate: number, toRate: number) {
    this.#history = new FilterHistory(fromRate, toRate);
    this.#filter = isSimpleRatio(fromRate, toRate) ? filterByRow : filterBySample;
  }

  push(samples: Float32Array): Float32Array<ArrayBuffer> {
    const output = new Float32Array(this.#history.outputLength(samples.length));
    if (samples.length <= BLOCK_SAMPLES) {
      this.#pushBlock(samples, output);
      return output;
    }
    for (let read = 0, written = 0; read < samples.length; read += BLOCK_SAMPLES) {
      const block = samples.subarray(read, read + BLOCK_SAMPLES);
      const end = written + this.#history.outputLength(block.length);
      this.#pushBlock(block, output.subarray(written, end));
      written = end;
    }
    return output;
  }

  /** Returns the last of the stream's output, and resets for a new stream. */
  flush(): Float32Array<ArrayBuffer> {
    const tail = this.push(new Float32Array(this.#history.tailLength));
    this.#history.reset();
    return tail;
  }

  #pushBlock(samples: Float32Array, output: Float32Array): void {
    const history = this.#history;
    scratch.set(samples, history.copyTo(scratch, 0));
    this.#filter(history.bank, history.phase, output);
    history.advance(scratch, 0, samples.length);
  }
}
