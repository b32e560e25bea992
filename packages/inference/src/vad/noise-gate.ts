const NOT_SPEECH = 0.1;
/** The model must have heard no speech for this many windows, half a second, before any is skipped. */
const QUIET_WINDOWS = 16;
/** A room's noise varies by about this factor from one window to the next. */
const MARGIN = 1.25;
/** -46 dBFS. On a noisier line a soft voice may not raise the level, so the model hears everything. */
const MAX_FLOOR = 0.005;
/** The quietest step of 16-bit audio, so that digital silence counts as a floor too. */
const MIN_FLOOR = 2 ** -15;

/** Skips the windows that are no louder than the noise in which the model has just found no speech. */
export class NoiseGate {
  /** The speech probability that is reported for a skipped window. */
  probability = 0;
  #floor = 0;
  #quietWindows = 0;

  skips(level: number): boolean {
    if (this.#quietWindows < QUIET_WINDOWS || this.#floor > MAX_FLOOR) return false;
    if (level > Math.max(MIN_FLOOR, this.#floor * MARGIN)) return false;
    this.#follow(level);
    return true;
  }

  record(probability: number, level: number): void {
    this.probability = probability;
    this.#quietWindows = probability < NOT_SPEECH ? this.#quietWindows + 1 : 0;
    if (this.#quietWindows === 1) this.#floor = level;
    else if (this.#quietWindows > 1) this.#follow(level);
  }

  /** The noise floor falls faster than it rises, so that a sound which grows slowly is not taken for room noise. */
  #follow(level: number): void {
    this.#floor += (level - this.#floor) * (level < this.#floor ? 0.1 : 0.05);
  }
}
