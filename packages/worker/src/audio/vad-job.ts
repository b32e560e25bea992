import { type AudioFormat, byteLengthOf, Converter, durationMs, pcm16, silence } from '@trunkline/audio';
import { VAD_WINDOW_MS } from '@trunkline/core';
import type { SileroVad, VadStream } from '@trunkline/inference/vad';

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
  /** No converter is needed if the model takes the line's rate. */
  readonly #converter: Converter | undefined;

  constructor(vad: SileroVad, id: number, from: AudioFormat, position: number) {
    const rate = from.sampleRate < 16000 ? 8000 : 16000;
    const direct = from.sampleRate === rate;
    this.id = id;
    this.from = from;
    this.stream = vad.createStream(rate, direct ? from.encoding : 'pcm16');
    this.#converter = direct ? undefined : new Converter(from, pcm16(rate));
    // Silence fills the start of the first window, so that windows keep their positions after lost audio.
    this.window = Math.floor(durationMs(from, position) / VAD_WINDOW_MS);
    this.position = Math.min(position, byteLengthOf(from, this.window * VAD_WINDOW_MS));
    this.write(silence(from, 2 * VAD_WINDOW_MS).subarray(0, position - this.position));
  }

  write(audio: Uint8Array): void {
    this.stream.write(this.#converter ? this.#converter.push(audio) : audio);
    this.position += audio.length;
  }
}
