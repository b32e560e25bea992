import { readFileSync } from 'node:fs';

export const HANG_CHECK_MS = 100;
const SAMPLE_AFTER_MS = 500;
const HUNG_AFTER_MS = 1500;
/** Of the time since it became suspect, how much a worker must have had to itself. */
const BLOCKED_FOR_MS = 400;
const STARVED_AFTER_MS = 10_000;
const CLOCK_TICK_MS = 10;

export interface ThreadSample {
  readonly runnable: boolean;
  readonly cpuMs: number;
}

/** Undefined where there is no /proc. */
export function sampleMainThread(pid: number): ThreadSample | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/task/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { runnable: fields[0] === 'R', cpuMs: (Number(fields[11]) + Number(fields[12])) * CLOCK_TICK_MS };
  } catch {
    return undefined;
  }
}

/**
 * Tells a blocked loop from a busy machine: time that a silent worker spends waiting for a core
 * does not count against it. Time is counted in checks, so neither does a pause of the dispatcher.
 */
export class HangDetector {
  readonly #sample: () => ThreadSample | undefined;
  #silentMs = 0;
  #blockedMs = 0;
  #previous: ThreadSample | undefined;

  constructor(sample: () => ThreadSample | undefined) {
    this.#sample = sample;
  }

  heard(): void {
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
