import { pcm16 } from '@trunkline/audio';
import type { AudioWork, Conversion, Line } from '@trunkline/conversation';
import { StereoFile } from './stereo-file.ts';
import { Track } from './track.ts';

const WRITE_EVERY_MS = 2000;
/** Audio is written this long after its time, so that what a network held up can still take its place. */
const SETTLE_MS = 1500;
const JITTER_MS = 300;
/** Late audio that has not caught up in this time is no burst: the line had stopped sending. */
const CATCH_UP_MS = 200;

/** Records a call with the caller on the left and the agent, as the caller heard it, on the right. */
export class Recorder {
  readonly #nowMs: () => number;
  readonly #file: StereoFile;
  readonly #caller: Track;
  readonly #agent: Track;
  readonly #conversions: readonly [Conversion, Conversion];
  #writtenMs: number;
  #lateSinceMs: number | undefined;

  /** `nowMs` counts from the call's start. */
  constructor(path: string, line: Line, audio: AudioWork, nowMs: () => number, onError: (error: unknown) => void) {
    const format = pcm16(line.input.sampleRate);
    this.#nowMs = nowMs;
    this.#writtenMs = nowMs();
    this.#file = new StereoFile(path, format, this.#writtenMs, onError);
    this.#caller = new Track(line.input, this.#writtenMs);
    this.#agent = new Track(line.output, this.#writtenMs);
    this.#conversions = [
      audio.convert(line.input, format, (converted) => this.#file.add(0, converted), false, onError),
      audio.convert(line.output, format, (converted) => this.#file.add(1, converted), false, onError),
    ];
  }

  heard(audio: Uint8Array, audible: boolean): void {
    const now = this.#nowMs();
    if (!this.#caller.endsBefore(now - JITTER_MS)) this.#lateSinceMs = undefined;
    else this.#lateSinceMs ??= now;
    if (now - (this.#lateSinceMs ?? now) > CATCH_UP_MS) this.#caller.seek(now);
    if (this.#caller.endsBefore(now + JITTER_MS)) this.#caller.add(audio, audible);
  }

  played(audio: Uint8Array): void {
    const now = this.#nowMs();
    if (this.#agent.endsBefore(now)) this.#agent.seek(now);
    this.#agent.add(audio);
  }

  cleared(): void {
    this.#agent.seek(this.#nowMs());
  }

  tick(): void {
    const settledMs = this.#nowMs() - SETTLE_MS;
    if (settledMs - this.#writtenMs >= WRITE_EVERY_MS) this.#writeUpTo(settledMs);
  }

  async close(): Promise<void> {
    this.#writeUpTo(this.#nowMs());
    await Promise.all(this.#conversions.map((conversion) => new Promise<void>((done) => conversion.finish(done))));
    await this.#file.close();
  }

  #writeUpTo(ms: number): void {
    this.#writtenMs = ms;
    this.#conversions[0].write(this.#caller.take(ms));
    this.#conversions[1].write(this.#agent.take(ms));
  }
}
