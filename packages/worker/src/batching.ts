import type { Activity } from '@trunkline/core';

/**
 * How many ticks pass between two visits to a call, by what the call is doing. With hundreds of calls, a visit's cost is
 * mostly cache misses and a system call, so five frames cost little more than one.
 */
export type Batching = Readonly<Record<Activity, number>>;

/** Each level is entered when the worker uses more than `cpu` of a core. */
const LEVELS: readonly (Batching & { readonly cpu: number })[] = [
  { cpu: 0, urgent: 1, speech: 1, idle: 1 },
  { cpu: 0.35, urgent: 1, speech: 1, idle: 2 },
  { cpu: 0.45, urgent: 1, speech: 2, idle: 4 },
  { cpu: 0.6, urgent: 2, speech: 4, idle: 6 },
];
export const NO_BATCHING = LEVELS[0] as Batching;

/** A level is left below this share of the use at which it was entered, which is less than what it saves. */
const LEAVE_AT = 0.65;
/** Each reading's weight in the moving average, which therefore spans about a second. */
const SMOOTHING = 0.25;
/** With fewer calls, whatever keeps the worker busy is not the visits. */
const MIN_CALLS = 40;

/** Trades a little latency for CPU, and only while the worker is short of CPU. */
export class BatchingControl {
  #level = 0;
  #cpu = 0;

  get batching(): Batching {
    return LEVELS[this.#level] as Batching;
  }

  /** Call at every heartbeat. */
  update(calls: number, cpu: number): void {
    this.#cpu += (cpu - this.#cpu) * SMOOTHING;
    if (calls < MIN_CALLS) this.#level = 0;
    else if (this.#cpu < LEAVE_AT * (LEVELS[this.#level]?.cpu ?? 0)) this.#level--;
    else if (this.#cpu > (LEVELS[this.#level + 1]?.cpu ?? Number.POSITIVE_INFINITY)) this.#level++;
  }
}
