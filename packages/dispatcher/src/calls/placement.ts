import type { Logger } from 'pino';
import type { Fleet } from '../workers/fleet.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { isStrained } from './admission.ts';
import type { CallTable } from './call-table.ts';
import type { HeldCall } from './held-call.ts';
import { judgeCrash, SUSPICION_MS } from './suspects.ts';

/** A call that no worker takes in this time is closed, so that its gateway can try another node. */
const WORKER_WAIT_MS = 15_000;
const MAX_QUARANTINES = 8;

/** Decides which worker gets a call: a new one, a released one, or one whose worker crashed. */
export class Placement {
  readonly #fleet: Fleet;
  readonly #calls: CallTable;
  readonly #log: Logger;

  constructor(fleet: Fleet, calls: CallTable, log: Logger) {
    this.#fleet = fleet;
    this.#calls = calls;
    this.#log = log;
    fleet.on('exit', (worker) => this.#recover(worker));
    fleet.on('available', () => {
      for (const call of calls.all()) if (call.phase === 'waiting') this.place(call);
    });
  }

  place(call: HeldCall): void {
    const worker = this.#leastLoaded();
    if (worker) {
      this.#calls.give(call, worker);
      return;
    }
    call.pin(undefined);
    call.enter('waiting', { afterMs: WORKER_WAIT_MS, action: () => this.#calls.disconnect(call) });
  }

  #leastLoaded(): WorkerProcess | undefined {
    const { maxCallsPerWorker } = this.#fleet.generation;
    // A worker's lag is a reason to prefer another, but never to put that one over its cap.
    const rank = (worker: WorkerProcess) =>
      worker.callIds.size + (worker.callIds.size >= maxCallsPerWorker ? 2 : Number(isStrained(worker))) * 1e9;
    return this.#fleet.inState('ready').sort((a, b) => rank(a) - rank(b))[0];
  }

  #recover(worker: WorkerProcess): void {
    const victims = this.#calls.heldBy(worker).filter((call) => call.phase !== 'ending');
    for (const call of victims) call.pin(undefined);
    const verdict = judgeCrash(victims, worker.state === 'quarantine', performance.now());
    if ('guilty' in verdict) {
      this.#log.error({ callId: verdict.guilty.id }, 'This call crashed a worker that held no other, so it was ended');
      void this.#calls.end(verdict.guilty, { reason: 'crashed_worker' });
      return;
    }
    const quarantine = verdict.isolate.length > 0 ? this.#openQuarantine() : undefined;
    for (const call of victims) {
      call.handover = { cause: 'crash', lost: call.handover.lost };
      if (quarantine && verdict.isolate.includes(call)) this.#calls.give(call, quarantine);
      else this.place(call);
    }
  }

  /** With no spare at hand the suspects stay together; the next crash will find one. */
  #openQuarantine(): WorkerProcess | undefined {
    const [spare] = this.#fleet.inState('spare');
    if (!spare || this.#fleet.inState('quarantine').length >= MAX_QUARANTINES) return undefined;
    spare.state = 'quarantine';
    setTimeout(() => spare.state === 'quarantine' && this.#fleet.retire(spare), SUSPICION_MS).unref();
    return spare;
  }
}
