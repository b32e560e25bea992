/** The share of the CPU that calls may use. The rest absorbs peaks, and is larger where a late tick is heard. */
const TARGET = { buffered: 0.88, unbuffered: 0.8 };
/** The cores that a call is taken to need until the node is busy enough to tell. It errs on the high side. */
const ASSUMED_CALL_COST = 0.003;
/** Below this share of the CPU, most of the cost is the node's own, and says little of a call's. */
const TELLING_SHARE = 0.3;
/** One more call costs less than the mean, since a busier worker does its work in larger batches. */
const MARGINAL_SHARE = 0.7;
/** The CPU time of starting a call, which is paid once and so is no part of what the call goes on costing. */
export const START_MS = 5;
/** A new node's first few hundred calls also pay for compiling its code, at first this much each. */
const WARM_UP = { ms: 15, calls: 300 };
/** The averages span about half a turn, so that callers who speak together do not move the cap much. */
const SMOOTHING_MS = 4000;
/** A worker that so few calls keep busy is held up by something that a lower cap would not cure. */
const MIN_CALLS = 20;

/** Each figure is a mean over the workers that take calls. */
export interface LoadSample {
  readonly calls: number;
  /** The share that is in use of whichever runs out first: a worker's core, or all the node's cores. */
  readonly busy: number;
  readonly unbuffered: boolean;
}

/**
 * Finds how many calls a worker can carry, from what its calls have lately cost. The cap is a number of calls, so a
 * call that was just admitted counts at the full expected cost, before it has used any CPU.
 */
export class CallCap {
  #calls = 0;
  #busy = 0;
  #lastCalls = 0;
  #added = 0;
  #target = TARGET.buffered;

  /** The share of the CPU that the calls go on needing. */
  get busy(): number {
    return this.#busy;
  }

  get calls(): number {
    const measured = this.#calls > 0 ? this.#busy / this.#calls : Number.POSITIVE_INFINITY;
    const cost = this.#busy < TELLING_SHARE ? Math.min(measured, ASSUMED_CALL_COST) : measured;
    const room = (this.#target - this.#calls * cost) / (cost * MARGINAL_SHARE);
    return Math.max(MIN_CALLS, Math.floor(this.#calls + room));
  }

  /** `sample` covers the last `elapsedMs`. */
  add({ calls, busy, unbuffered }: LoadSample, elapsedMs: number): void {
    const added = Math.max(0, calls - this.#lastCalls);
    this.#added += added;
    const starting = (added * (START_MS + WARM_UP.ms * Math.exp(-this.#added / WARM_UP.calls))) / elapsedMs;
    const weight = 1 - Math.exp(-elapsedMs / SMOOTHING_MS);
    this.#busy += (Math.max(busy / 2, busy - starting) - this.#busy) * weight;
    this.#calls += (calls - this.#calls) * weight;
    this.#lastCalls = calls;
    this.#target = unbuffered ? TARGET.unbuffered : TARGET.buffered;
  }
}
