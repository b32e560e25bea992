import type { Directory } from '@trunkline/store';
import type { Logger } from 'pino';
import { AMPLE_HEADROOM, type Fleet } from '../workers/fleet.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import type { CallTable } from './call-table.ts';
import type { HeldCall } from './held-call.ts';
import type { Placement } from './placement.ts';

const STEP_MS = 100;
/** A call with no quiet moment in this time moves anyway, and its reply goes on from the last sentence heard. */
const QUIET_WAIT_MS = 15_000;
const SLOWEST_PACE = 0.2;

/** Moves calls at quiet moments: off retiring workers and, in a drain, off the node. */
export class Mover {
  readonly #fleet: Fleet;
  readonly #calls: CallTable;
  readonly #directory: Directory;
  readonly #log: Logger;
  readonly #steps = setInterval(() => this.#step(), STEP_MS);
  #allowance = 0;
  leavingNode = false;

  constructor(fleet: Fleet, calls: CallTable, placement: Placement, directory: Directory, log: Logger) {
    this.#fleet = fleet;
    this.#calls = calls;
    this.#directory = directory;
    this.#log = log;
    calls.on('released', (call) => {
      if (call.leavingNode) {
        void this.#sendAway(call);
      } else {
        call.previousWorker = call.worker;
        placement.place(call);
      }
    });
  }

  /** The calls that have yet to leave a retiring worker. */
  get pending(): HeldCall[] {
    const calls = this.#fleet.inState('retiring').flatMap((worker) => this.#calls.heldBy(worker));
    return calls.filter((call) => this.#canMove(call));
  }

  close(): void {
    clearInterval(this.#steps);
  }

  #step(): void {
    for (const worker of this.#fleet.inState('ready', 'spare')) this.#checkMemory(worker);
    for (const worker of this.#fleet.inState('retiring', 'inherited', 'quarantine')) {
      if (worker.callIds.size === 0) this.#fleet.dismiss(worker);
    }
    // Each move opens new provider connections, and providers limit how fast those may come.
    this.#allowance = (this.#allowance % 1) + (this.#fleet.generation.movesPerSecond * this.#pace() * STEP_MS) / 1000;
    if (this.leavingNode) for (const call of this.#ableToLeave()) this.#release(call, true);
    if (this.#fleet.inState('ready').length > 0) for (const call of this.pending) this.#release(call, false);
  }

  /** A move within the node costs CPU, most of all on a worker that has yet to compile its code. */
  #pace(): number {
    return this.leavingNode ? 1 : Math.min(1, Math.max(SLOWEST_PACE, this.#fleet.headroom / AMPLE_HEADROOM));
  }

  #checkMemory(worker: WorkerProcess): void {
    const megabytes = Math.round(worker.vitals.memoryBytes / 2 ** 20);
    // Waiting for a spare keeps a limit that every worker exceeds from leaving the node with none.
    if (megabytes <= this.#fleet.generation.maxWorkerMemoryMb || this.#fleet.inState('spare').length === 0) return;
    this.#log.warn({ worker: worker.id, megabytes }, 'A worker is past maxWorkerMemoryMb, and is being replaced');
    this.#fleet.retire(worker);
  }

  /** A call whose agent or gateway the new config lacks finishes where it is. */
  #canMove({ info }: HeldCall): boolean {
    const { agents, gateways, doors } = this.#fleet.generation;
    return agents.has(info.agent) && (gateways.has(info.gateway) || doors.has(info.gateway));
  }

  #ableToLeave(): HeldCall[] {
    if (!this.#directory.healthy) return [];
    const calls = this.#calls.all();
    const room = this.#directory.peers().reduce((sum, peer) => sum + peer.freeSeats, 0);
    const { gateways } = this.#fleet.generation;
    const promised = calls.filter((call) => call.leavingNode).length;
    return calls
      .filter((call) => call.phase === 'live' && (call.link?.reconnects ?? gateways.get(call.info.gateway)?.reconnects))
      .slice(0, Math.max(0, room - promised));
  }

  #release(call: HeldCall, leavingNode: boolean): void {
    if (call.phase !== 'live' || this.#allowance < 1) return;
    this.#allowance--;
    call.leavingNode = leavingNode;
    call.enter('releasing');
    call.worker?.send({ type: 'release', callId: call.id, withinMs: QUIET_WAIT_MS });
  }

  /** Closing the socket makes the gateway reconnect, so the checkpoint must be there for it to find. */
  async #sendAway(call: HeldCall): Promise<void> {
    await this.#directory.save(call);
    if (call.phase !== 'releasing') return;
    // An order to end it, given after its worker let go, would not reach the next node.
    if (this.#directory.healthy && !call.parting) this.#calls.evict(call);
    else this.#calls.disconnect(call);
  }
}
