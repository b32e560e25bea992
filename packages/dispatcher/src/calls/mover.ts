import { EventEmitter } from 'node:events';
import type { Directory } from '@trunkline/cluster';
import { backoffMs, type CallEvent } from '@trunkline/core';
import type { PreparationFailure } from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { Generation } from '../generation.ts';
import { AMPLE_HEADROOM, type Fleet } from '../workers/fleet.ts';
import { Preparer } from '../workers/preparer.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { isLeavingNode } from './call-phase.ts';
import type { CallTable, ManagedCall } from './call-table.ts';
import { MovePacer } from './move-pacer.ts';
import type { Placement } from './placement.ts';

const STEP_MS = 100;
const SLOWEST_PACE = 0.2;
/** Moves pause for long enough that a waiting call can try its provider again. */
const YIELD_MS = 5000;
/** After this many pauses, new callers must be waiting for some other reason, and the calls still have to move. */
const MAX_YIELDS = 10;
const RETRY_BACKOFF = { firstMs: 1000, maxMs: 15_000, factor: 'linear' } as const;

interface Move {
  readonly call: ManagedCall;
  readonly target: WorkerProcess;
}

interface MoverEvents {
  /** A worker has answered whether it can serve a call. `failures` counts the call's failures, except rate limits. */
  prepared: [target: WorkerProcess, failure: PreparationFailure | undefined, failures: number];
}

/** A call whose agent or gateway the new config lacks finishes where it is. */
export function canServe({ agents, gateways, listeners }: Generation, { agent, info }: ManagedCall): boolean {
  return agents.has(agent) && (gateways.has(info.gateway) || listeners.has(info.gateway));
}

/** A filler line before the caller's first transcript suggests that the call could not connect to its providers. */
function waitsForProviders(call: ManagedCall, latest: readonly CallEvent[]): boolean {
  return latest.some(({ type }) => type === 'filler') && !call.events.some(({ type }) => type === 'caller_said');
}

/**
 * Moves calls at quiet moments: off retiring workers and, in a drain, off the node. Within the node, a call stays on
 * its worker until the next one has found its agent and its providers have accepted new connections.
 */
export class Mover extends EventEmitter<MoverEvents> {
  readonly preparer: Preparer;
  /** Set while a restart tries a generation on a few canary calls. */
  canary: { readonly generation: Generation; readonly calls: number } | undefined;
  leavingNode = false;
  readonly #fleet: Fleet;
  readonly #calls: CallTable;
  readonly #placement: Placement;
  readonly #directory: Directory;
  readonly #log: Logger;
  readonly #steps = setInterval(() => this.#step(), STEP_MS);
  readonly #pacer = new MovePacer();
  readonly #moves = new Map<ManagedCall, Move>();
  #yields = 0;
  #retries = new WeakMap<ManagedCall, { readonly failures: number; readonly at: number }>();

  constructor(fleet: Fleet, calls: CallTable, placement: Placement, directory: Directory, log: Logger) {
    super();
    this.preparer = new Preparer(fleet);
    this.#fleet = fleet;
    this.#calls = calls;
    this.#placement = placement;
    this.#directory = directory;
    this.#log = log;
    calls.on('released', (call) => (isLeavingNode(call.phase) ? void this.#moveOffNode(call) : placement.place(call)));
    calls.on('handedBack', (call) => this.#cancel(this.#moves.get(call)));
    calls.on('progress', (call, events) => {
      if (this.#moves.size > 0 && waitsForProviders(call, events)) this.#yieldToNewCalls();
    });
  }

  get moving(): boolean {
    return this.#moves.size > 0;
  }

  /** The calls that have yet to leave a retiring worker. */
  get pending(): ManagedCall[] {
    return this.movableTo(this.#fleet.generation, this.#fleet.inState('retiring'));
  }

  /** The calls that `generation` could serve, by default among those of every other generation. */
  movableTo(
    generation: Generation,
    from = this.#fleet.all().filter((worker) => worker.generation && worker.generation !== generation),
  ): ManagedCall[] {
    return from.flatMap((worker) => this.#calls.onWorker(worker)).filter((call) => canServe(generation, call));
  }

  /** Forgets earlier failures and rate limits, because calls are now to move to another generation's workers. */
  reset(): void {
    this.#retries = new WeakMap();
    this.#yields = 0;
    this.#pacer.reset();
  }

  close(): void {
    clearInterval(this.#steps);
  }

  #step(): void {
    const fleet = this.#fleet;
    for (const worker of fleet.inState('ready', 'spare')) this.#checkMemory(worker);
    for (const worker of fleet.inState('retiring', 'inherited', 'quarantine')) {
      const kept = worker.state === 'retiring' && worker.generation === fleet.rollbackTo;
      if (worker.callIds.size === 0 && !kept) fleet.stop(worker);
    }
    for (const move of this.#moves.values()) this.#review(move);
    this.#pacer.advance(STEP_MS, fleet.generation.movesPerSecond * this.#pace());
    if (this.leavingNode) {
      for (const call of this.#ableToLeave()) if (this.#pacer.take()) this.#calls.release(call, true);
    }
    if (this.canary) this.#moveCanaries(this.canary.generation, this.canary.calls);
    for (const call of this.pending) this.#begin(call, fleet.inState('ready'));
  }

  /** A move within the node costs CPU, most of all on a worker that has yet to compile its code. */
  #pace(): number {
    return this.leavingNode ? 1 : Math.min(1, Math.max(SLOWEST_PACE, this.#fleet.headroom / AMPLE_HEADROOM));
  }

  #checkMemory(worker: WorkerProcess): void {
    const megabytes = Math.round(worker.load.memoryBytes / 2 ** 20);
    // A worker retires only when a spare exists. Otherwise a limit that all workers exceed would leave none running.
    if (megabytes <= this.#fleet.generation.maxWorkerMemoryMb || this.#fleet.inState('spare').length === 0) return;
    this.#log.warn({ worker: worker.id, megabytes }, 'A worker is past maxWorkerMemoryMb, and is being replaced');
    this.#fleet.retire(worker);
  }

  #moveCanaries(generation: Generation, wanted: number): void {
    const workers = this.#fleet.standbyOf(generation);
    const chosen = () =>
      workers.reduce((sum, { callIds, expectedCallIds }) => sum + callIds.size + expectedCallIds.size, 0);
    const calls = this.movableTo(generation);
    // The calls in which the least is happening reach a quiet moment first.
    for (const call of calls.sort((a, b) => a.urgency - b.urgency)) if (chosen() < wanted) this.#begin(call, workers);
  }

  #begin(call: ManagedCall, workers: WorkerProcess[]): void {
    if (call.phase.name !== 'live' || this.#moves.has(call) || performance.now() < (this.#retries.get(call)?.at ?? 0))
      return;
    const target = workers.length > 0 && this.#pacer.take() ? this.#placement.leastLoaded(workers) : undefined;
    if (!target) return;
    const move = { call, target };
    this.#moves.set(call, move);
    this.#calls.setTarget(call, target);
    target.expectedCallIds.add(call.id);
    const { info, checkpoint, line } = call;
    const [before, after] = [call.worker, target].map((worker) => worker?.generation?.agents.get(call.agent));
    // A restart probes providers before any call moves, but an agent function names its providers only for a call.
    const probe = !after?.providerLists && before?.providersFingerprint !== after?.providersFingerprint;
    void this.preparer.prepare(target, { info, checkpoint, line, probe }).then((failure) => {
      if (this.#moves.get(call) === move) this.#onPrepared(move, failure);
    });
  }

  #onPrepared(move: Move, failure: PreparationFailure | undefined): void {
    const { call, target } = move;
    let failures = this.#retries.get(call)?.failures ?? 0;
    if (!failure && call.phase.name === 'live') this.#calls.release(call, false);
    else this.#cancel(move);
    if (!failure) this.#pacer.accepted();
    else if (failure.rateLimited) {
      if (this.#pacer.rateLimited(failure.retryAfterMs)) this.#log.warn(`Moves slow down. ${failure.message}`);
    } else {
      failures++;
      this.#retries.set(call, { failures, at: performance.now() + backoffMs(RETRY_BACKOFF, failures - 1) });
      this.#log.warn({ callId: call.id }, `The call stays on its worker for now. ${failure.message}`);
    }
    this.emit('prepared', target, failure, failures);
  }

  /** Moves may hold the last connections that a provider allows, and a new caller needs them more. */
  #yieldToNewCalls(): void {
    if (this.#yields++ >= MAX_YIELDS) return;
    this.#pacer.rateLimited(YIELD_MS);
    for (const move of this.#moves.values()) if (move.call.worker && move.call.target) this.#cancel(move);
  }

  /** Forgets a move that is complete, and cancels one whose call or target has gone. */
  #review(move: Move): void {
    const { call, target } = move;
    const current = this.#calls.get(call.id);
    if (current?.worker === target) this.#moves.delete(call);
    else if (current !== call || call.target !== target || !this.#placement.takesCalls(target)) this.#cancel(move);
  }

  #cancel(move: Move | undefined): void {
    if (!move) return;
    const { call, target } = move;
    this.#moves.delete(call);
    this.#calls.setTarget(call, undefined);
    target.expectedCallIds.delete(call.id);
    target.send({ type: 'cancel_preparation', callId: call.id });
    this.#calls.cancelRelease(call);
  }

  #ableToLeave(): ManagedCall[] {
    if (!this.#directory.healthy) return [];
    const calls = this.#calls.all();
    const room = this.#directory.peers().reduce((sum, peer) => sum + peer.freeSeats, 0);
    const { gateways } = this.#fleet.generation;
    const leaving = calls.filter((call) => isLeavingNode(call.phase)).length;
    return calls
      .filter(
        (call) => call.phase.name === 'live' && (call.link?.reconnects ?? gateways.get(call.info.gateway)?.reconnects),
      )
      .slice(0, Math.max(0, room - leaving));
  }

  /** Closing the socket makes the gateway reconnect, so the checkpoint must reach the directory first. */
  async #moveOffNode(call: ManagedCall): Promise<void> {
    await this.#directory.save(call);
    if (call.phase.name !== 'releasing') return;
    // A hang-up command that came after the worker released the call would not reach the next node.
    if (this.#directory.healthy && !call.pendingHangUp) this.#calls.evict(call);
    else this.#calls.disconnect(call);
  }
}
