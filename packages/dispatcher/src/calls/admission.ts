import type { Fleet } from '../workers/fleet.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import type { CallTable } from './call-table.ts';

/** How long a webhook's seat waits for its stream, which may well reach another node. */
export const SEAT_HOLD_MS = 5000;

export function isOverloaded({ load, generation }: WorkerProcess): boolean {
  const limitMs = generation?.maxLoopLagMs ?? Number.POSITIVE_INFINITY;
  // Audio waits a tick for the pool even on an idle worker.
  return load.loopLagMs > limitMs || load.poolBacklogMs > 2 * limitMs;
}

/** Counts this node's seats. A seat is taken synchronously, so no burst can exceed the cap. */
export class Admission {
  readonly #fleet: Fleet;
  readonly #calls: CallTable;
  readonly #mayAdmit: () => boolean;
  readonly #holds = new Map<string, NodeJS.Timeout>();
  open = false;

  constructor(fleet: Fleet, calls: CallTable, mayAdmit = () => true) {
    this.#mayAdmit = mayAdmit;
    this.#fleet = fleet;
    this.#calls = calls;
  }

  get totalSeats(): number {
    return this.#fleet.generation.workers * this.#fleet.generation.maxCallsPerWorker;
  }

  get freeSeats(): number {
    if (!this.open || !this.#mayAdmit()) return 0;
    let room = 0;
    let seated = 0;
    for (const worker of this.#fleet.all()) {
      seated += worker.callIds.size;
      if (worker.state !== 'ready' || isOverloaded(worker)) continue;
      room += Math.max(0, this.#fleet.generation.maxCallsPerWorker - worker.callIds.size);
    }
    return Math.max(0, Math.min(room, this.totalSeats - seated) - this.#holds.size);
  }

  /** Whether the node has nothing to finish and nobody on the way. */
  get idle(): boolean {
    return this.#calls.size === 0 && this.#holds.size === 0;
  }

  /** Takes a seat for the call, or renews the one that it holds. `force` may exceed the cap. */
  hold(callId: string, force = false): boolean {
    if (!force && !this.#holds.has(callId) && this.freeSeats === 0) return false;
    this.release(callId);
    this.#holds.set(
      callId,
      setTimeout(() => this.#holds.delete(callId), SEAT_HOLD_MS),
    );
    return true;
  }

  release(callId: string): void {
    clearTimeout(this.#holds.get(callId));
    this.#holds.delete(callId);
  }
}
