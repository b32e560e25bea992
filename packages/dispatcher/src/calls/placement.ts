import type { Directory } from '@trunkline/cluster';
import { Urgency } from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { Fleet } from '../workers/fleet.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { SEAT_HOLD_MS } from './admission.ts';
import { isOver } from './call-phase.ts';
import type { CallTable, ManagedCall } from './call-table.ts';
import { bisectCrash, CRASH_WINDOW_MS } from './crash-bisection.ts';

const MAX_QUARANTINES = 8;

/** A call whose reply is already playing needs only TTS at first, so a cold worker serves it well enough. */
function needsEveryStage({ urgency }: ManagedCall): boolean {
  return urgency === Urgency.callerWaiting || urgency === Urgency.callerSpeaking;
}

/** Decides which worker gets a call: a new one, a released one, or one whose worker crashed. */
export class Placement {
  readonly #fleet: Fleet;
  readonly #calls: CallTable;
  readonly #directory: Directory;
  readonly #log: Logger;
  readonly #awaitingQuarantine: (readonly ManagedCall[])[] = [];

  constructor(fleet: Fleet, calls: CallTable, directory: Directory, log: Logger) {
    this.#directory = directory;
    this.#fleet = fleet;
    this.#calls = calls;
    this.#log = log;
    fleet.on('exit', (worker, _crashed, killedExternally) => this.#recover(worker, killedExternally));
    fleet.on('available', () => this.#placeWaiting());
    fleet.on('outage', () => this.#placeWaiting());
  }

  place(call: ManagedCall): void {
    const worker = call.upgrade?.worker ?? this.#targetOf(call) ?? this.leastLoaded();
    if (worker) {
      this.#calls.assign(call, worker);
      return;
    }
    this.#calls.unassign(call);
    if (this.#fleet.outage) this.#handleOutage(call);
  }

  /** With the `uws` engine, picks the call's worker in advance and returns that worker's own port. */
  portFor(callId: string): number | undefined {
    const worker = this.#targetOf(this.#calls.get(callId)) ?? this.leastLoaded();
    if (worker?.port === undefined) return undefined;
    worker.expectedCallIds.add(callId);
    setTimeout(() => worker.expectedCallIds.delete(callId), SEAT_HOLD_MS).unref();
    return worker.port;
  }

  leastLoaded(among = this.#fleet.inState('ready')): WorkerProcess | undefined {
    const { callsPerWorker } = this.#fleet;
    // A worker's lag is a reason to prefer another, but never a reason to put the other over its cap.
    const rank = (worker: WorkerProcess) => {
      const calls = worker.callIds.size + worker.expectedCallIds.size;
      return calls + (calls >= callsPerWorker ? 2 : Number(worker.overloaded)) * 1e9;
    };
    return among.toSorted((a, b) => rank(a) - rank(b))[0];
  }

  takesCalls(worker: WorkerProcess): boolean {
    return this.#fleet.inState('ready', 'standby').includes(worker);
  }

  #targetOf(call: ManagedCall | undefined): WorkerProcess | undefined {
    return call?.target && this.takesCalls(call.target) ? call.target : undefined;
  }

  /** No worker can be started, so the call goes to another node, is transferred to the overflow number, or ends. */
  #handleOutage(call: ManagedCall): void {
    const { overflow, gateways } = this.#fleet.generation;
    const reconnects = call.link?.reconnects ?? gateways.get(call.info.gateway)?.reconnects;
    const transferTo = overflow && 'number' in overflow && call.line?.canTransfer ? overflow.number : undefined;
    this.#log.error({ callId: call.id }, 'No worker can be started, so this call cannot go on here');
    const peerHasRoom = this.#directory.peers().some((peer) => peer.freeSeats > 0);
    if (call.pendingHangUp || (reconnects && peerHasRoom)) this.#calls.disconnect(call);
    else if (transferTo === undefined) void this.#calls.end(call, { reason: 'internal_error' });
    else if (call.link?.transfer) this.#calls.transferWithoutWorker(call, transferTo);
    else void this.#calls.end(call, { reason: 'transferred', transferTo });
  }

  #recover(worker: WorkerProcess, killedExternally: boolean): void {
    const held = this.#calls.onWorker(worker).filter((call) => !isOver(call.phase));
    // If the worker had the only copy of a call's socket, the gateway must reconnect.
    for (const call of held) if (!call.link?.socket) this.#calls.disconnect(call);
    const affected = held.filter((call) => call.link?.socket);
    for (const call of affected) this.#calls.recover(call, { mayWait: call.urgency !== Urgency.callerWaiting });
    const result = bisectCrash(affected, worker.state === 'quarantine', performance.now(), killedExternally);
    if ('culprit' in result) {
      this.#log.error({ callId: result.culprit.id }, 'This call crashed a worker that held no other, so it was ended');
      void this.#calls.end(result.culprit, { reason: 'crashed_worker' });
      return;
    }
    const isolated = this.#fleet.inState('quarantine').length < MAX_QUARANTINES ? result.isolate : [];
    if (isolated.length > 0) this.#awaitingQuarantine.push(isolated);
    this.#placeWaiting();
  }

  #placeWaiting(): void {
    const waiting = this.#calls.all().filter((call) => call.phase.name === 'waiting');
    if (this.#fleet.outage) {
      for (const call of waiting) this.#handleOutage(call);
      return;
    }
    // A worker starts calls in the order in which they are sent.
    waiting.sort((a, b) => b.urgency - a.urgency);
    this.#placeIsolated(waiting);
    this.#placeOthers(waiting);
    for (const worker of new Set(waiting.map((call) => call.worker))) worker?.send({ type: 'all_sent' });
  }

  /** Isolated calls wait for a spare. Otherwise a call that crashes workers faster than they start is never found. */
  #placeIsolated(waiting: readonly ManagedCall[]): void {
    for (const spare of this.#fleet.inState('spare')) {
      const isolated = this.#awaitingQuarantine.shift();
      if (!isolated) break;
      this.#fleet.quarantine(spare, CRASH_WINDOW_MS);
      for (const call of waiting) if (isolated.includes(call)) this.#calls.assign(call, spare);
    }
  }

  #placeOthers(waiting: readonly ManagedCall[]): void {
    if (this.#fleet.inState('ready').length === 0) return;
    const isolated = new Set(this.#awaitingQuarantine.flat());
    // A worker that has been taking calls has compiled code and open provider connections, which a spare lacks.
    const warm = this.#fleet.inState('ready').filter((worker) => worker.callIds.size > 0 && !worker.overloaded);
    for (const call of waiting.filter((call) => call.phase.name === 'waiting' && !isolated.has(call))) {
      const worker = needsEveryStage(call) ? this.leastLoaded(warm) : undefined;
      if (worker && worker.callIds.size < this.#fleet.callsPerWorker) this.#calls.assign(call, worker);
      else this.place(call);
    }
  }
}
