/** The share of the CPU that calls may use. The rest absorbs peaks, and is larger where a late tick is heard. */
const TARGET = { buffered: 0.8, unbuffered: 0.72 };
/** The cores that a call is taken to need until the node is busy enough to tell. It errs on the high side. */
const ASSUMED_CALL_COST = 0.003;
/** Below this share of the CPU, most of the cost is the node's own, and says little of a call's. */
const TELLING_SHARE = 0.3;
/** One more call costs less than the mean, since a busier worker does its work in larger batches. */
const MARGINAL_SHARE = 0.8;
/** The CPU time of starting a call, which is paid once and so is no part of what the call goes on costing. */
const START_MS = 5;
/** A new node's first few hundred calls also pay for compiling its code, at first this much each. */
const WARM_UP = { ms: 15, calls: 300 };
/** However many calls are starting, this share of the CPU in use is put down to those under way. */
const MIN_STEADY_SHARE = 0.7;
const FULL = 0.98;
/** The averages span a third of a turn, so that callers who speak together do not move the cap much. */
const SMOOTHING_MS = 3000;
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

  /**
   * How many calls a second a worker could start with the CPU that its calls leave. The averages trail the load, so
   * the calls that they do not show yet must fit too.
   */
  get startsPerSecond(): number {
    return ((1 - this.#busy) * 1000) / (this.#startMs + SMOOTHING_MS * this.#cost);
  }

  get calls(): number {
    const cost = this.#cost;
    const room = (this.#target - this.#calls * cost) / (cost * MARGINAL_SHARE);
    return Math.max(MIN_CALLS, Math.floor(this.#calls + room));
  }

  /** `sample` covers the last `elapsedMs`. */
  add({ calls, busy, unbuffered }: LoadSample, elapsedMs: number): void {
    const added = Math.max(0, calls - this.#lastCalls);
    this.#added += added;
    const starting = (added * this.#startMs) / elapsedMs;
    const weight = 1 - Math.exp(-elapsedMs / SMOOTHING_MS);
    // A full core hides how much more the calls would use, so nothing is then taken off.
    const steady = busy >= FULL ? busy : Math.max(busy * MIN_STEADY_SHARE, busy - starting);
    this.#busy += (steady - this.#busy) * weight;
    this.#calls += (calls - this.#calls) * weight;
    this.#lastCalls = calls;
    this.#target = unbuffered ? TARGET.unbuffered : TARGET.buffered;
  }

  get #cost(): number {
    // With no calls, the CPU has gone to something else, such as an export.
    if (this.#calls < 1 || this.#busy === 0) return ASSUMED_CALL_COST;
    const measured = this.#busy / this.#calls;
    return this.#busy < TELLING_SHARE ? Math.min(measured, ASSUMED_CALL_COST) : measured;
  }

  get #startMs(): number {
    return START_MS + WARM_UP.ms * Math.exp(-this.#added / WARM_UP.calls);
  }
}
