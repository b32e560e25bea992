import { type InferenceSession, Tensor } from 'onnxruntime-node';
import { floats } from '../onnx/session.ts';
import { STATE_SIZE, type VadRate, type VadStream, windowShape } from './stream.ts';

const MAX_ROWS = 128;

/** `index` is the stream's place in the list that was run; `level` is the window's RMS, from 0 to 1. */
export type WindowListener = (index: number, probability: number, level: number) => void;

/** One window from each of several streams at one rate, in buffers that every run reuses. */
export class WindowBatch {
  readonly #session: InferenceSession;
  readonly #rowSize: number;
  readonly #rate: Tensor;
  readonly #input: Float32Array;
  readonly #state = new Float32Array(2 * MAX_ROWS * STATE_SIZE);
  readonly #levels = new Float64Array(MAX_ROWS);
  readonly #indexes = new Int32Array(MAX_ROWS);
  readonly #streams: VadStream[] = [];
  readonly #feedsBySize: InferenceSession.FeedsType[] = [];
  #size = 0;

  constructor(session: InferenceSession, rate: VadRate) {
    this.#session = session;
    this.#rowSize = windowShape(rate).rowSize;
    this.#rate = new Tensor(BigInt64Array.of(BigInt(rate)), []);
    this.#input = new Float32Array(MAX_ROWS * this.#rowSize);
  }

  get empty(): boolean {
    return this.#size === 0;
  }

  get full(): boolean {
    return this.#size === MAX_ROWS;
  }

  add(stream: VadStream, index: number, level: number): void {
    const row = this.#size++;
    this.#streams[row] = stream;
    this.#indexes[row] = index;
    this.#levels[row] = level;
    stream.copyWindow(this.#input, row * this.#rowSize);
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
    const state = floats(outputs, 'stateN');
    for (let row = 0; row < size; row++) {
      const { hidden, cell, gate } = this.#streams[row] as VadStream;
      for (let i = 0; i < STATE_SIZE; i++) {
        hidden[i] = state[row * STATE_SIZE + i] as number;
        cell[i] = state[(size + row) * STATE_SIZE + i] as number;
      }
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
