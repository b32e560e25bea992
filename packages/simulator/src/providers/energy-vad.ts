import { type AudioFormat, byteLengthOf, decodeInto } from '@trunkline/audio';

const WINDOW_MS = 20;
const LOUD_RMS = 0.02;

const samples = new Float32Array(96 * WINDOW_MS);

/** A VAD that compares the energy of each 20 ms of audio with a threshold. */
export class EnergyVad {
  /** The audio judged so far. */
  heardMs = 0;
  readonly #format: AudioFormat;
  readonly #windowBytes: number;
  readonly #onLoud: (startMs: number, endMs: number) => void;
  #rest: Uint8Array | undefined;

  constructor(format: AudioFormat, onLoud: (startMs: number, endMs: number) => void) {
    this.#format = format;
    this.#windowBytes = byteLengthOf(format, WINDOW_MS);
    this.#onLoud = onLoud;
  }

  push(bytes: Uint8Array): void {
    const audio = this.#rest ? Buffer.concat([this.#rest, bytes]) : bytes;
    let offset = 0;
    for (; offset + this.#windowBytes <= audio.length; offset += this.#windowBytes) {
      const count = decodeInto(this.#format, audio.subarray(offset, offset + this.#windowBytes), samples);
      let energy = 0;
      for (let i = 0; i < count; i++) energy += (samples[i] as number) ** 2;
      this.heardMs += WINDOW_MS;
      if (energy > count * LOUD_RMS ** 2) this.#onLoud(this.heardMs - WINDOW_MS, this.heardMs);
    }
    this.#rest = offset < audio.length ? audio.subarray(offset) : undefined;
  }
}
