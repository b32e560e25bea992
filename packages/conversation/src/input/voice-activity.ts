import { VAD_WINDOW_MS } from '@trunkline/core';

/** Speech goes on until its probability falls to this share of the threshold. */
export const RELEASE = 0.7;
/**
 * The VAD's probability stays high for a window after a sound has ended, so a window this far below the peak level
 * needs a higher probability.
 */
const FADED = { level: 0.03, threshold: 0.75 };
/** Speech starts only after this many voiced windows, because a single one is a click. */
const ONSET_WINDOWS = 2;
/** A gap up to this long does not end a stretch of speech. */
const GAP_MS = 200;
/** No decision waits longer than this for a VAD that is behind, so that the caller still hears something. */
const MAX_LAG_MS = 2000;

/** Turns the VAD's windows into stretches of speech. `Ms` fields count the caller's audio, and `At` is clock time. */
export class VoiceActivity {
  speaking = false;
  /** How much of the caller's audio the VAD has processed. */
  positionMs = 0;
  /** Where the latest stretch began and, so far, ends. */
  startMs = 0;
  endMs = Number.NEGATIVE_INFINITY;
  endedAt = Number.NEGATIVE_INFINITY;
  /** The speech in the latest stretch, without its gaps. */
  voicedMs = 0;
  #run = 0;
  #peakLevel = 0;
  #ignoring = false;

  /** Returns true when a new stretch of speech begins. That takes in `leadInMs` of voice that was in doubt until now. */
  window(probability: number, level: number, threshold: number, at: number, leadInMs = 0): boolean {
    this.positionMs += VAD_WINDOW_MS;
    const faded = level < this.#peakLevel * FADED.level;
    const voiced = probability >= (this.#run === 0 ? threshold : faded ? FADED.threshold : threshold * RELEASE);
    this.#peakLevel = voiced ? Math.max(this.#peakLevel, level) : 0;
    this.#run = voiced ? this.#run + 1 : 0;
    this.#ignoring &&= voiced;
    const continues = this.positionMs - this.endMs <= GAP_MS;
    this.speaking = voiced && !this.#ignoring && (continues || this.#run >= ONSET_WINDOWS);
    if (!this.speaking) return false;

    this.voicedMs = continues ? this.voicedMs + VAD_WINDOW_MS : this.#run * VAD_WINDOW_MS + leadInMs;
    if (!continues) this.startMs = this.positionMs - this.voicedMs;
    this.endMs = this.positionMs;
    this.endedAt = at;
    return !continues;
  }

  /** How far the VAD is behind the `heardMs` of audio that it was given, leaving out the window that is under way. */
  lagMs(heardMs: number): number {
    return Math.min(MAX_LAG_MS, Math.max(0, heardMs - this.positionMs - VAD_WINDOW_MS));
  }

  /** Treats the present sound as background, such as hold music, until the sound stops. */
  ignoreSound(): void {
    this.#ignoring = this.speaking;
    this.speaking = false;
  }
}
