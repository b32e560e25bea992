import { type FakeClock, fakeAudioWork } from '@trunkline/conversation/testing';
import type { AudioWork } from '@trunkline/core';
import type { SileroVad, VadStream } from '@trunkline/inference/vad';

/** The time that a model's answer takes on the fake clock, whatever it really took. */
export const MODEL_MS = { stt: 100, turn: 40 };

/** Calls share a VAD, which allows one run at a time. */
const lastRuns = new WeakMap<SileroVad, Promise<void>>();

/**
 * Runs real models for one call on a fake clock. The clock stands still while they work, so a call goes the same way
 * however fast or busy the machine is.
 */
export class PacedModels {
  readonly #vad: SileroVad;
  readonly #streams = new Map<VadStream, (probability: number, level: number) => void>();
  readonly #pending: Promise<unknown>[] = [];
  /** Is told the VAD's verdict on each window. */
  onWindow: ((probability: number) => void) | undefined;

  /** For a line at 8 or 16 kHz. */
  readonly audio: AudioWork = {
    ...fakeAudioWork,
    detectVoice: (format, onWindow) => {
      const stream = this.#vad.createStream(format.sampleRate === 8000 ? 8000 : 16000, format.encoding);
      this.#streams.set(stream, onWindow);
      return { write: (audio) => stream.write(audio), close: () => void this.#streams.delete(stream) };
    },
  };

  constructor(vad: SileroVad) {
    this.#vad = vad;
  }

  /** Gives the result of `work` after `ms` on the clock. */
  async deliver<Result>(clock: FakeClock, ms: number, work: Promise<Result>): Promise<Result> {
    this.#pending.push(work.catch(() => {}));
    await clock.sleep(ms);
    return work;
  }

  /** Call this after each frame, before the clock moves on. */
  async catchUp(): Promise<void> {
    const streams = [...this.#streams.keys()];
    const run = () =>
      this.#vad.run(streams, (index, probability, level) => {
        this.onWindow?.(probability);
        this.#streams.get(streams[index] as VadStream)?.(probability, level);
      });
    const running = (lastRuns.get(this.#vad) ?? Promise.resolve()).then(run, run);
    lastRuns.set(this.#vad, running);
    await running;
    await Promise.all(this.#pending.splice(0));
  }
}
