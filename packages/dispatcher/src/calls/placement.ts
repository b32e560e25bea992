import type { Directory } from '@trunkline/cluster';
import { Urgency } from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { Fleet } from '../workers/fleet.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { isOverloaded, SEAT_HOLD_MS } from './admission.ts';
import type { ManagedCall } from './call-state.ts';
import type { CallTable } from './call-table.ts';
import { bisectCrash, CRASH_WINDOW_MS } from './crash-bisection.ts';

/** A call that no worker takes in this time is closed, so that its gateway can try another node. */
const WORKER_WAIT_MS = 15_000;
/** Longer than a link tries a transfer. */
const TRANSFER_WAIT_MS = 90_000;
const MAX_QUARANTINES = 8;

/** A reply that is playing needs only the voice. */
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
    const worker = call.knock?.worker ?? this.#targetOf(call) ?? this.leastLoaded();
    if (worker) this.#calls.give(call, worker);
    else if (this.#fleet.outage) this.#releaseCaller(call);
    else this.#wait(call);
  }

  /** With the `uws` engine, the port of the worker that is to have the call. */
  portFor(callId: string): number | undefined {
    const worker = this.#targetOf(this.#calls.get(callId)) ?? this.leastLoaded();
    if (worker?.port === undefined) return undefined;
    worker.expectedCallIds.add(callId);
    setTimeout(() => worker.expectedCallIds.delete(callId), SEAT_HOLD_MS).unref();
    return worker.port;
  }

  leastLoaded(among = this.#fleet.inState('ready')): WorkerProcess | undefined {
    const { maxCallsPerWorker } = this.#fleet.generation;
    // A worker's lag is a reason to prefer another, but never to put that one over its cap.
    const rank = (worker: WorkerProcess) => {
      const calls = worker.callIds.size + worker.expectedCallIds.size;
      return calls + (calls >= maxCallsPerWorker ? 2 : Number(isOverloaded(worker))) * 1e9;
    };
    return among.toSorted((a, b) => rank(a) - rank(b))[0];
  }

  /** Whether a call may be sent to the worker. */
  takesCalls(worker: WorkerProcess): boolean {
    return this.#fleet.inState('ready', 'standby').includes(worker);
  }

  #targetOf(call: ManagedCall | undefined): WorkerProcess | undefined {
    return call?.target && this.takesCalls(call.target) ? call.target : undefined;
  }

  /** No worker will come, so the caller goes to another node, to the overflow number, or off the line. */
  #releaseCaller(call: ManagedCall): void {
    const { overflow, gateways } = this.#fleet.generation;
    const reconnects = call.link?.reconnects ?? gateways.get(call.info.gateway)?.reconnects;
    const transferTo = overflow && 'number' in overflow && call.line?.canTransfer ? overflow.number : undefined;
    const hangUp = () => void this.#calls.end(call, { reason: 'internal_error' });
    this.#log.error({ callId: call.id }, 'No worker can be started, so this call cannot go on here');
    call.pin(undefined);
    if (call.pendingHangUp || (reconnects && this.#directory.peers().some((peer) => peer.freeSeats > 0))) {
      this.#calls.disconnect(call);
    } else if (transferTo === undefined) hangUp();
    else if (call.link?.transfer) {
      call.enter('disconnected', { afterMs: TRANSFER_WAIT_MS, action: hangUp });
      call.link.transfer(transferTo);
    } else void this.#calls.end(call, { reason: 'transferred', transferTo });
  }

  #recover(worker: WorkerProcess, killedExternally: boolean): void {
    const held = this.#calls.onWorker(worker).filter((call) => call.phase !== 'ending');
    // Where the worker had the only copy of the socket, it is for the gateway to bring the call back.
    for (const call of held) if (!call.link?.socket) this.#calls.disconnect(call);
    const victims = held.filter((call) => call.link?.socket);
    for (const call of victims) call.pin(undefined);
    const verdict = bisectCrash(victims, worker.state === 'quarantine', performance.now(), killedExternally);
    if ('culprit' in verdict) {
      this.#log.error({ callId: verdict.culprit.id }, 'This call crashed a worker that held no other, so it was ended');
      void this.#calls.end(verdict.culprit, { reason: 'crashed_worker' });
      return;
    }
    const isolated = this.#fleet.inState('quarantine').length < MAX_QUARANTINES ? verdict.isolate : [];
    if (isolated.length > 0) this.#awaitingQuarantine.push(isolated);
    for (const call of victims) {
      call.handover = {
        cause: 'crash',
        checkpointLost: call.handover.checkpointLost,
        mayWait: call.urgency !== Urgency.callerWaiting,
      };
      this.#wait(call);
    }
    this.#placeWaiting();
  }

  #wait(call: ManagedCall): void {
    call.pin(undefined);
    call.enter('waiting', { afterMs: WORKER_WAIT_MS, action: () => this.#calls.disconnect(call) });
  }

  #placeWaiting(): void {
    const waiting = this.#calls.all().filter((call) => call.phase === 'waiting');
    if (this.#fleet.outage) {
      for (const call of waiting) this.#releaseCaller(call);
      return;
    }
    // Calls start in the order in which they are sent.
    waiting.sort((a, b) => b.urgency - a.urgency);
    this.#quarantineSuspects(waiting);
    this.#placeOthers(waiting);
    for (const worker of new Set(waiting.map((call) => call.worker))) worker?.send({ type: 'all_sent' });
  }

  /** Suspects wait for a worker of their own, or a call that crashes faster than spares start would never be found. */
  #quarantineSuspects(waiting: readonly ManagedCall[]): void {
    for (const spare of this.#fleet.inState('spare')) {
      const suspects = this.#awaitingQuarantine.shift();
      if (!suspects) break;
      spare.state = 'quarantine';
      setTimeout(() => spare.state === 'quarantine' && this.#fleet.retire(spare), CRASH_WINDOW_MS).unref();
      for (const call of waiting) if (suspects.includes(call)) this.#calls.give(call, spare);
    }
  }

  #placeOthers(waiting: readonly ManagedCall[]): void {
    if (this.#fleet.inState('ready').length === 0) return;
    const suspects = new Set(this.#awaitingQuarantine.flat());
    // A worker that has been taking calls has compiled code and open provider connections, which a spare lacks.
    const warm = this.#fleet.inState('ready').filter((worker) => worker.callIds.size > 0 && !isOverloaded(worker));
    for (const call of waiting.filter((call) => call.phase === 'waiting' && !suspects.has(call))) {
      const worker = needsEveryStage(call) ? this.leastLoaded(warm) : undefined;
      if (worker && worker.callIds.size < this.#fleet.generation.maxCallsPerWorker) this.#calls.give(call, worker);
      else this.place(call);
    }
  }
}
