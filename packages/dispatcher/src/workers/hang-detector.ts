import type { ProcessStat } from '@trunkline/protocol';

type ThreadSample = Pick<ProcessStat, 'runnable' | 'cpuMs'>;

export const HANG_CHECK_MS = 100;
const SAMPLE_AFTER_MS = 500;
const HUNG_AFTER_MS = 1500;
/** A silent worker counts as blocked once it has run or slept this long, as opposed to waiting for a core. */
const BLOCKED_FOR_MS = 400;
const STARVED_AFTER_MS = 10_000;

/**
 * Distinguishes a blocked event loop from a busy machine. Time that a silent worker spends waiting for a core does not
 * count as blocked. Time is counted in checks, so a pause of the dispatcher does not count either.
 */
export class HangDetector {
  readonly #sample: () => ThreadSample | undefined;
  #silentMs = 0;
  #blockedMs = 0;
  #previous: ThreadSample | undefined;

  constructor(sample: () => ThreadSample | undefined) {
    this.#sample = sample;
  }

  reset(): void {
    this.#silentMs = this.#blockedMs = 0;
    this.#previous = undefined;
  }

  /** Call every `HANG_CHECK_MS`. */
  isHung(): boolean {
    this.#silentMs += HANG_CHECK_MS;
    if (this.#silentMs < SAMPLE_AFTER_MS) return false;
    const sample = this.#sample();
    this.#blockedMs += sample?.runnable ? sample.cpuMs - (this.#previous ?? sample).cpuMs : HANG_CHECK_MS;
    this.#previous = sample;
    return this.#silentMs >= (this.#blockedMs >= BLOCKED_FOR_MS ? HUNG_AFTER_MS : STARVED_AFTER_MS);
  }
}
