import { type AudioFormat, byteLengthOf, Converter, decodeInto, durationMs, pcm16, silence } from '@trunkline/audio';
import type { SileroVad, VadStream } from '@trunkline/inference/vad';

/** The length of Silero's window. */
const WINDOW_MS = 32;
const usualFrame = new Float32Array(160);

/** One stream's voice detection in the pool thread, from some position in the stream onwards. */
export class Detector {
  readonly id: number;
  readonly from: AudioFormat;
  readonly stream: VadStream;
  /** The position, in bytes, of the audio that it expects next. */
  position: number;
  /** The number of its next window, counted from the start of the stream. */
  window: number;
  /** It is listed for the model's next run. */
  due = false;
  readonly #format: AudioFormat;
  /** Absent where the model takes the line's rate, and a sample cannot be split. */
  readonly #converter: Converter | undefined;

  constructor(vad: SileroVad, id: number, from: AudioFormat, position: number) {
    const rate = from.sampleRate < 16000 ? 8000 : 16000;
    const direct = from.sampleRate === rate && from.encoding !== 'pcm16';
    this.id = id;
    this.from = from;
    this.stream = vad.createStream(rate);
    this.#format = direct ? from : pcm16(rate);
    this.#converter = direct ? undefined : new Converter(from, this.#format);
    // Silence fills the window in which it starts, so that its windows lie where they would have with no gap.
    this.window = Math.floor(durationMs(from, position) / WINDOW_MS);
    this.position = Math.min(position, byteLengthOf(from, this.window * WINDOW_MS));
    this.write(silence(from, 2 * WINDOW_MS).subarray(0, position - this.position));
  }

  write(audio: Uint8Array): void {
    const bytes = this.#converter ? this.#converter.push(audio) : audio;
    const count = this.#converter ? bytes.length / 2 : bytes.length;
    const samples = count === usualFrame.length ? usualFrame : new Float32Array(count);
    decodeInto(this.#format, bytes, samples, 0);
    this.stream.write(samples);
    this.position += audio.length;
  }
}
