import { type InferenceSession, Tensor } from 'onnxruntime-node';
import { floats } from '../onnx/session.ts';
import { STATE_SIZE, type VadRate, type VadStream, windowShape } from './stream.ts';

const MAX_ROWS = 128;

/** `index` is the stream's place in the list that was run; `level` is the window's RMS, from 0 to 1. */
export type WindowListener = (index: number, probability: number, level: number) => void;

/** The count of samples must be even. Two sums let the CPU add two squares at once. */
function rms(samples: Float32Array, from: number, to: number): number {
  let even = 0;
  let odd = 0;
  for (let i = from; i < to; i += 2) {
    even += (samples[i] as number) * (samples[i] as number);
    odd += (samples[i + 1] as number) * (samples[i + 1] as number);
  }
  return Math.sqrt((even + odd) / (to - from));
}

/** One window from each of several streams at one rate, in buffers that every run reuses. */
export class WindowBatch {
  readonly #session: InferenceSession;
  readonly #rowSize: number;
  readonly #contextSize: number;
  readonly #rate: Tensor;
  readonly #input: Float32Array;
  readonly #state = new Float32Array(2 * MAX_ROWS * STATE_SIZE);
  readonly #levels = new Float64Array(MAX_ROWS);
  readonly #indexes = new Int32Array(MAX_ROWS);
  readonly #streams: VadStream[] = [];
  readonly #feedsBySize: InferenceSession.FeedsType[] = [];
  /** For each place in `#state`, a view of one vector. */
  readonly #vectors = Array.from({ length: 2 * MAX_ROWS }, (_, at) =>
    this.#state.subarray(at * STATE_SIZE, (at + 1) * STATE_SIZE),
  );
  #size = 0;

  constructor(session: InferenceSession, rate: VadRate) {
    this.#session = session;
    this.#rowSize = windowShape(rate).rowSize;
    this.#contextSize = windowShape(rate).contextSize;
    this.#rate = new Tensor(BigInt64Array.of(BigInt(rate)), []);
    this.#input = new Float32Array(MAX_ROWS * this.#rowSize);
  }

  get empty(): boolean {
    return this.#size === 0;
  }

  get full(): boolean {
    return this.#size === MAX_ROWS;
  }

  /** Takes the stream's next window. One that the stream's gate skips is reported at once. */
  add(stream: VadStream, index: number, onWindow: WindowListener): void {
    const row = this.#size;
    const start = row * this.#rowSize;
    stream.takeWindow(this.#input, start);
    const level = rms(this.#input, start + this.#contextSize, start + this.#rowSize);
    if (stream.gate?.skips(level)) {
      onWindow(index, stream.gate.probability, level);
      return;
    }
    this.#size++;
    this.#streams[row] = stream;
    this.#indexes[row] = index;
    this.#levels[row] = level;
  }

  async run(onWindow: WindowListener): Promise<void> {
    const size = this.#size;
    this.#size = 0;
    for (let row = 0; row < size; row++) {
      const { hidden, cell } = this.#streams[row] as VadStream;
      this.#state.set(hidden, row * STATE_SIZE);
      this.#state.set(cell, (size + row) * STATE_SIZE);
    }
    const outputs = await this.#session.run(this.#feeds(size));
    const probabilities = floats(outputs, 'output');
    this.#state.set(floats(outputs, 'stateN'));
    for (let row = 0; row < size; row++) {
      const { hidden, cell, gate } = this.#streams[row] as VadStream;
      hidden.set(this.#vectors[row] as Float32Array);
      cell.set(this.#vectors[size + row] as Float32Array);
      gate?.record(probabilities[row] as number, this.#levels[row] as number);
      onWindow(this.#indexes[row] as number, probabilities[row] as number, this.#levels[row] as number);
    }
  }

  #feeds(size: number): InferenceSession.FeedsType {
    this.#feedsBySize[size] ??= {
      input: new Tensor(this.#input.subarray(0, size * this.#rowSize), [size, this.#rowSize]),
      state: new Tensor(this.#state.subarray(0, 2 * size * STATE_SIZE), [2, size, STATE_SIZE]),
      sr: this.#rate,
    };
    return this.#feedsBySize[size];
  }
}
