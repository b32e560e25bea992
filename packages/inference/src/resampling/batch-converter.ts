import {
  type AudioFormat,
  bytesPerSample,
  Converter,
  decodeInto,
  encodeInto,
  type FilterBank,
  FilterHistory,
  pcm16,
} from '@trunkline/audio';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import { createSession, floats } from '../onnx/session.ts';
import { buildFilter, rowShape } from './filter-graph.ts';

/** One run filters about this many samples, so that its arrays stay in the CPU's cache. */
const RUN_SAMPLES = 16_384;
const MAX_PIECE_SAMPLES = 8192;

interface Stream {
  readonly to: AudioFormat;
  readonly history: FilterHistory;
  readonly onAudio: (audio: Uint8Array) => void;
}

/** Where one piece's samples will lie in the filtered signal. */
interface Output {
  readonly stream: Stream;
  readonly start: number;
  readonly length: number;
}

/**
 * Gives what a `Converter` gives, for many streams between the same two rates, which must be in a simple ratio. Their
 * pieces are laid end to end and filtered as one signal, which ONNX Runtime does many times faster than a loop here.
 */
export class BatchConverter {
  readonly #session: InferenceSession;
  readonly #bank: FilterBank;
  /** There is room for one more piece after `RUN_SAMPLES`, and for the filter's reach beyond it. */
  readonly #signal = new Float32Array(RUN_SAMPLES + 2 * MAX_PIECE_SAMPLES);
  readonly #encoded: Uint8Array;
  #waiting: { readonly stream: Stream; readonly from: AudioFormat; readonly audio: Uint8Array }[] = [];

  private constructor(session: InferenceSession, bank: FilterBank) {
    this.#session = session;
    this.#bank = bank;
    this.#encoded = new Uint8Array(2 * Math.ceil((MAX_PIECE_SAMPLES * bank.up) / bank.down));
  }

  static async create(fromRate: number, toRate: number): Promise<BatchConverter> {
    const { bank } = new FilterHistory(fromRate, toRate);
    return new BatchConverter(await createSession(buildFilter(bank)), bank);
  }

  /**
   * Audio that is written must stay unchanged until `run` has resolved, and `onAudio` must copy what it keeps. Nothing
   * may be written after `finish`.
   */
  open(from: AudioFormat, to: AudioFormat, onAudio: Stream['onAudio']) {
    const stream = { to, onAudio, history: new FilterHistory(from.sampleRate, to.sampleRate) };
    const wholeSamples = new Converter(from, from);
    return {
      write: (audio: Uint8Array) => this.#add(stream, from, wholeSamples.push(audio)),
      // The silence is in PCM, because A-law has no code for zero.
      finish: () => this.#add(stream, pcm16(from.sampleRate), new Uint8Array(2 * stream.history.tailLength)),
    };
  }

  /** Converts all that has been written, each stream's audio in order. */
  async run(): Promise<void> {
    const { up, down } = this.#bank;
    const waiting = this.#waiting;
    this.#waiting = [];
    let outputs: Output[] = [];
    let end = 0;
    for (const { stream, from, audio } of waiting) {
      const { history } = stream;
      // A piece must start where the signal's outputs have the phase that its stream has reached.
      let start = end;
      while ((start * up + history.phase) % down !== 0) start++;
      const inputStart = history.copyTo(this.#signal, start);
      const count = decodeInto(from, audio, this.#signal, inputStart);
      outputs.push({ stream, start: (start * up + history.phase) / down, length: history.outputLength(count) });
      history.advance(this.#signal, start, count);
      end = inputStart + count;
      if (end < RUN_SAMPLES) continue;
      await this.#filter(end, outputs);
      outputs = [];
      end = 0;
    }
    if (outputs.length > 0) await this.#filter(end, outputs);
  }

  #add(stream: Stream, from: AudioFormat, audio: Uint8Array): void {
    const pieceBytes = MAX_PIECE_SAMPLES * bytesPerSample(from);
    for (let at = 0; at < audio.length; at += pieceBytes)
      this.#waiting.push({ stream, from, audio: audio.subarray(at, at + pieceBytes) });
  }

  async #filter(sampleCount: number, outputs: readonly Output[]): Promise<void> {
    const { inputs, reach } = rowShape(this.#bank);
    const rows = Math.ceil(sampleCount / inputs) + reach - 1;
    const signal = new Tensor(this.#signal.subarray(0, rows * inputs), [rows, inputs]);
    const filtered = floats(await this.#session.run({ signal }), 'filtered');
    for (const { stream, start, length } of outputs) {
      encodeInto(stream.to, filtered.subarray(start, start + length), this.#encoded);
      stream.onAudio(this.#encoded.subarray(0, length * bytesPerSample(stream.to)));
    }
  }
}
