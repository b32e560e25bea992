const NOT_SPEECH = 0.1;
/** The model must have heard no speech for this many windows, half a second, before any is skipped. */
const CALM_WINDOWS = 16;
/** A room's noise varies by about this factor from one window to the next. */
const MARGIN = 1.25;
/** -46 dBFS. On a noisier line a soft voice may not raise the level, so the model hears everything. */
const MAX_FLOOR = 0.005;
/** The quietest step of 16-bit audio, so that digital silence counts as a floor too. */
const MIN_FLOOR = 2 ** -15;

/** Spares the model the windows that are no louder than the noise in which it has just heard nothing. */
export class NoiseGate {
  /** What a skipped window is given. */
  probability = 0;
  #floor = 0;
  #calmWindows = 0;

  skips(level: number): boolean {
    if (this.#calmWindows < CALM_WINDOWS || this.#floor > MAX_FLOOR) return false;
    if (level > Math.max(MIN_FLOOR, this.#floor * MARGIN)) return false;
    this.#follow(level);
    return true;
  }

  judged(probability: number, level: number): void {
    this.probability = probability;
    this.#calmWindows = probability < NOT_SPEECH ? this.#calmWindows + 1 : 0;
    if (this.#calmWindows === 1) this.#floor = level;
    else if (this.#calmWindows > 1) this.#follow(level);
  }

  /** Falls faster than it rises, so that a sound which creeps up is not taken for the room. */
  #follow(level: number): void {
    this.#floor += (level - this.#floor) * (level < this.#floor ? 0.1 : 0.05);
  }
}
