import type { Activity } from '@trunkline/core';

/**
 * How many ticks pass between two visits to a call, by what the call is doing. With hundreds of calls, a visit's cost is
 * mostly cache misses and a system call, so five frames cost little more than one.
 */
export type Batching = Readonly<Record<Activity, number>>;

const LEVELS: readonly Batching[] = [
  { urgent: 1, speech: 1, idle: 1 },
  { urgent: 1, speech: 1, idle: 2 },
  { urgent: 1, speech: 2, idle: 4 },
  { urgent: 1, speech: 3, idle: 5 },
];
export const NO_BATCHING = LEVELS[0] as Batching;

/** The shares of a core above which batches grow, and below which they shrink. A level saves less than the difference. */
const CPU = { grow: 0.4, shrink: 0.25 };
/** With fewer calls, whatever keeps the worker busy is not the visits. */
const MIN_CALLS = 40;

/** Trades a little latency for CPU, and only while the worker is short of CPU. */
export class BatchingControl {
  #level = 0;

  get batching(): Batching {
    return LEVELS[this.#level] as Batching;
  }

  update(calls: number, cpu: number): void {
    if (calls < MIN_CALLS || cpu < CPU.shrink) this.#level = Math.max(0, this.#level - 1);
    else if (cpu > CPU.grow) this.#level = Math.min(LEVELS.length - 1, this.#level + 1);
  }
}
