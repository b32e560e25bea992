import { setTimeout as sleep } from 'node:timers/promises';
import {
  Caller,
  type CallerScript,
  type Dialer,
  LoadCaller,
  LoadStats,
  percentiles,
  rampMsFor,
} from '@trunkline/simulator';

const REDIAL_MS = 5000;

/** Keeps a number of lines busy: each hangs up at a random moment and dials again. It keeps only a past call's id. */
export class Churn {
  /** The calls that connected, and have ended. */
  readonly callIds: string[] = [];
  readonly #tally = Object.assign(new LoadStats(), { fromMs: 0 });
  readonly #callers = new Set<Caller>();
  #connected = 0;
  #reconnects = 0;
  #bargeIns = 0;
  #stopped = false;

  constructor(
    readonly dialer: Dialer,
    readonly script: CallerScript,
    readonly longestCallMs: number,
  ) {}

  /** Resolves once every line has dialled. */
  async start(lines: number): Promise<void> {
    const rampMs = rampMsFor(lines);
    for (let line = 0; line < lines; line++) void this.#keepBusy(Math.random() * rampMs);
    await sleep(rampMs);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#callers].map((caller) => caller.hangUp()));
    while (this.#callers.size > 0) await sleep(10);
  }

  /** Counts are from the start; `responseMs` and `addedMs` cover the time since the last reading. */
  read() {
    const tally = this.#tally;
    const responseMs = percentiles(tally.responseMs.splice(0));
    const addedMs = percentiles(tally.addedMs.splice(0));
    this.#connected += tally.connectMs.splice(0).length;
    this.#bargeIns += tally.bargeInMs.splice(0).length;
    const own = { connected: this.#connected, reconnects: this.#reconnects, bargeIns: this.#bargeIns };
    return { ...tally.outcomes, ...own, live: tally.live, responseMs, addedMs };
  }

  async #keepBusy(afterMs: number): Promise<void> {
    await sleep(afterMs);
    while (!this.#stopped) {
      const caller = new Caller(this.dialer, { record: false, from: this.script.nextNumber?.() });
      const hangUp = setTimeout(() => caller.hangUp(), Math.random() * this.longestCallMs);
      this.#callers.add(caller);
      const connected = caller.answered.then(() => !caller.ending);
      await new LoadCaller(caller, this.script, this.#tally).run();
      if ((await connected) && caller.callId) this.callIds.push(caller.callId);
      clearTimeout(hangUp);
      this.#callers.delete(caller);
      this.#reconnects += caller.reconnects;
      if (caller.ending?.reason !== 'caller_hung_up') await sleep(REDIAL_MS);
    }
  }
}
