import { type AudioFormat, byteLengthOf, Converter, decodeInto, durationMs, pcm16, silence } from '@trunkline/audio';
import { VAD_WINDOW_MS } from '@trunkline/core';
import type { SileroVad, VadStream } from '@trunkline/inference/vad';

/** A phone line's usual 20 ms frame is decoded into this array, to save an allocation. */
const usualFrame = new Float32Array(160);

/** One stream's voice detection in the audio thread, from some position in the stream onwards. */
export class VadJob {
  readonly id: number;
  readonly from: AudioFormat;
  readonly stream: VadStream;
  /** The byte position in the stream of the audio that is expected next. */
  position: number;
  /** The number of the next window, counted from the start of the stream. */
  window: number;
  /** The job is listed for the model's next run. */
  due = false;
  readonly #format: AudioFormat;
  /** No converter is needed if the model takes the line's rate and each sample is one byte. */
  readonly #converter: Converter | undefined;

  constructor(vad: SileroVad, id: number, from: AudioFormat, position: number) {
    const rate = from.sampleRate < 16000 ? 8000 : 16000;
    const direct = from.sampleRate === rate && from.encoding !== 'pcm16';
    this.id = id;
    this.from = from;
    this.stream = vad.createStream(rate);
    this.#format = direct ? from : pcm16(rate);
    this.#converter = direct ? undefined : new Converter(from, this.#format);
    // Silence fills the start of the first window, so that windows keep their positions after lost audio.
    this.window = Math.floor(durationMs(from, position) / VAD_WINDOW_MS);
    this.position = Math.min(position, byteLengthOf(from, this.window * VAD_WINDOW_MS));
    this.write(silence(from, 2 * VAD_WINDOW_MS).subarray(0, position - this.position));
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
