import { type AudioFormat, byteLengthOf, silence } from '@trunkline/audio';

const WINDOW_MS = 6000;

/** The last few seconds of one side of a call, laid out in time. Times count from the call's start. */
export class Track {
  readonly #format: AudioFormat;
  readonly #window: Uint8Array;
  readonly #silentByte: number;
  /** `#start` and `#end` are byte positions from the call's start. */
  #start: number;
  #end: number;

  constructor(format: AudioFormat, fromMs: number) {
    this.#format = format;
    this.#window = silence(format, WINDOW_MS);
    this.#silentByte = this.#window[0] ?? 0;
    this.#start = this.#end = byteLengthOf(format, fromMs);
  }

  endsBefore(ms: number): boolean {
    return this.#end < byteLengthOf(this.#format, ms);
  }

  /** Makes the next audio start at `ms`, and erases any audio after that time. */
  seek(ms: number): void {
    const position = Math.max(this.#start, byteLengthOf(this.#format, ms));
    this.#window.fill(this.#silentByte, position - this.#start, Math.max(0, this.#end - this.#start));
    this.#end = position;
  }

  add(audio: Uint8Array): void {
    const at = this.#end - this.#start;
    if (at + audio.length <= this.#window.length) this.#window.set(audio, at);
    this.#end += audio.length;
  }

  /** Removes and returns the audio up to `ms`, with silence where nothing was added. */
  take(ms: number): Uint8Array {
    const taken = Buffer.allocUnsafe(Math.max(0, byteLengthOf(this.#format, ms) - this.#start));
    const filled = Math.min(this.#end - this.#start, this.#window.length);
    const held = Math.min(taken.length, filled);
    taken.fill(this.#silentByte, held).set(this.#window.subarray(0, held));
    this.#window.copyWithin(0, held, filled).fill(this.#silentByte, filled - held, filled);
    this.#start += taken.length;
    this.#end = Math.max(this.#end, this.#start);
    return taken;
  }
}
