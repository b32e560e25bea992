import { EventEmitter } from 'node:events';
import type { Directory, OwnedCall } from '@trunkline/cluster';
import type { CallEvent, Ending } from '@trunkline/core';
import type { LinkEvents } from '@trunkline/gateways';
import { type CallReport, type EndHookRequest, handleOf } from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { WorkerProcess } from '../workers/worker-process.ts';
import type { ManagedCall } from './call-state.ts';

const ADOPTION_TIMEOUT_MS = 10_000;
const RECONNECT_GRACE_MS = 10_000;
const MAX_WAITING_SIGNALS = 64;

interface CallTableEvents {
  added: [ManagedCall];
  progress: [ManagedCall, readonly CallEvent[]];
  /** Its worker has suspended it, and it waits for the next. */
  released: [ManagedCall];
  /** It failed on unproven code, and its worker has suspended it before the caller could hear of that. */
  handedBack: [call: ManagedCall, failure: string];
  /** Its link is still open. */
  ending: [ManagedCall, Ending];
  lost: [EndHookRequest];
  /** With no ending, the call goes on elsewhere. */
  removed: [ManagedCall, Ending | undefined];
}

/** A worker that ends a call has run its end hook. */
type EndedBy = 'worker' | 'dispatcher';

export type RecordWriter = (call: OwnedCall, ending: Ending) => Promise<void>;

/** This node's calls, from adoption to their record. */
export class CallTable extends EventEmitter<CallTableEvents> {
  readonly #calls = new Map<string, ManagedCall>();
  readonly #directory: Directory;
  readonly #writeRecord: RecordWriter;
  readonly #log: Logger;

  constructor(directory: Directory, writeRecord: RecordWriter, log: Logger) {
    super();
    this.setMaxListeners(0);
    this.#directory = directory;
    this.#writeRecord = writeRecord;
    this.#log = log;
  }

  get size(): number {
    return this.#calls.size;
  }

  get(id: string): ManagedCall | undefined {
    return this.#calls.get(id);
  }

  all(): ManagedCall[] {
    return [...this.#calls.values()];
  }

  onWorker(worker: WorkerProcess): ManagedCall[] {
    return [...worker.callIds].flatMap((id) => this.#calls.get(id) ?? []);
  }

  /** Replaces the call's earlier connection, if this node still holds one. */
  add(call: ManagedCall): void {
    const earlier = this.#calls.get(call.id);
    if (earlier) this.#letGo(earlier);
    call.pendingHangUp ??= earlier?.pendingHangUp;
    // With the `uws` engine, a call is handed back by reconnecting.
    if (earlier?.target && earlier.handover.handedBack) call.handover = { ...call.handover, handedBack: true };
    this.#calls.set(call.id, call);
    this.emit('added', call);
  }

  give(call: ManagedCall, worker: WorkerProcess): void {
    const handle = call.link?.socket && handleOf(call.link.socket);
    const upgradeId = call.knock?.upgradeId;
    call.knock = undefined;
    if (!handle && upgradeId === undefined) {
      this.disconnect(call);
      return;
    }
    const { info, epoch, checkpoint, events } = call;
    call.target = undefined;
    // A worker that gets a call again drops its earlier copy by itself.
    if (call.previousWorker === worker) call.previousWorker = undefined;
    call.pin(worker);
    // A worker that is out of descriptors loses sockets without any error.
    call.enter('adopting', { afterMs: ADOPTION_TIMEOUT_MS, action: () => this.disconnect(call) });
    const parcel = { info, epoch, checkpoint, events, mediaParams: call.link?.mediaParams };
    worker.send({ type: 'adopt', call: parcel, ...call.handover, upgradeId }, handle);
    for (const signal of call.signals) worker.send({ type: 'signal', callId: call.id, signal });
    if (call.pendingHangUp) worker.send(call.pendingHangUp);
  }

  /** For a listener to say what its signalling has learned of the call. */
  linkEventsOf(call: ManagedCall): LinkEvents {
    return {
      changed: () => call.worker?.send({ type: 'media_params', callId: call.id, mediaParams: call.link?.mediaParams }),
      signal: (signal) => {
        if (call.phase !== 'live') call.signals = [...call.signals, signal].slice(-MAX_WAITING_SIGNALS);
        call.worker?.send({ type: 'signal', callId: call.id, signal });
      },
      transferFailed: (why) => {
        if (call.worker) call.worker.send({ type: 'transfer_failed', callId: call.id, why });
        else if (call.phase === 'disconnected') void this.end(call, { reason: 'transfer_failed' });
      },
      ended: (ending) => this.hangUp(call, ending, 'stop'),
    };
  }

  receive(worker: WorkerProcess, report: CallReport): void {
    const call = this.#calls.get(report.callId);
    if (call?.worker !== worker || call.phase === 'ending') return;
    switch (report.type) {
      case 'adopted':
        call.enter('live');
        call.signals = [];
        call.previousWorker?.send({ type: 'drop', callId: call.id, disconnect: false });
        call.previousWorker = undefined;
        break;
      case 'line':
        call.line = report.line;
        break;
      case 'progress':
        void this.#save(call, worker, report);
        break;
      case 'transfer':
        call.link?.transfer?.(report.to);
        break;
      case 'released':
        call.handover = {
          cause: 'restart',
          bufferedInput: report.bufferedInput,
          handedBack: report.failure !== undefined,
        };
        call.previousWorker = worker;
        if (report.failure === undefined || call.leavingNode) this.emit('released', call);
        else this.emit('handedBack', call, report.failure);
        break;
      case 'disconnected':
        // The gateway may be back before a slow worker has noticed that it left.
        if (report.epoch === call.epoch) this.disconnect(call);
        break;
      case 'ended':
        void this.end(call, report.ending, 'worker');
        break;
    }
  }

  /** Asks for the parting line, or with `stop` for none; or ends the call at once if no worker has it. */
  hangUp(call: ManagedCall, ending: Ending, type: 'close' | 'stop' = 'close'): void {
    call.pendingHangUp = { type, callId: call.id, ending };
    if (call.worker) call.worker.send(call.pendingHangUp);
    else void this.end(call, ending);
  }

  /** Closes the connection and gives the gateway time to come back, here or at another node. */
  disconnect(call: ManagedCall): void {
    if (call.phase === 'ending') return;
    if (call.pendingHangUp) {
      void this.end(call, call.pendingHangUp.ending);
      return;
    }
    const graceMs = call.link?.reconnects === false ? 0 : RECONNECT_GRACE_MS;
    this.#letGo(call);
    call.enter('disconnected', {
      afterMs: graceMs,
      action: () => void this.end(call, { reason: 'connection_lost' }),
    });
  }

  /** A gateway has asked for a new stream, so its call waits afresh. */
  expectBack(callId: string): void {
    const call = this.#calls.get(callId);
    if (call?.phase === 'disconnected') this.disconnect(call);
  }

  /** The call has, or is about to have, another owner. */
  evict(call: ManagedCall): void {
    if (this.#calls.get(call.id) !== call) return;
    this.#letGo(call);
    this.#directory.disown(call.id);
    this.#remove(call, undefined);
  }

  async end(call: ManagedCall, intended: Ending, by: EndedBy = 'dispatcher'): Promise<void> {
    if (call.phase === 'ending') return;
    call.enter('ending');
    this.emit('ending', call, intended);
    const stranded = call.bridged && !(await call.bridged);
    const ending: Ending = stranded ? { ...intended, reason: 'transfer_failed' } : intended;
    const owned = await this.finish(call, ending, by);
    call.worker?.send({ type: 'recorded', callId: call.id });
    call.pin(undefined);
    this.#letGo(call);
    this.#remove(call, owned ? ending : undefined);
  }

  /** Leaves a tombstone and a record, unless the call has a later owner. */
  async finish(call: OwnedCall, ending: Ending, by: EndedBy = 'dispatcher'): Promise<boolean> {
    if (!(await this.#directory.finish(call, ending))) return false;
    const { info, checkpoint } = call;
    if (by === 'dispatcher' && checkpoint) this.emit('lost', { type: 'run_end_hook', info, checkpoint, ending });
    const callId = info.id;
    this.#log.info({ callId, reason: ending.reason, durationMs: Date.now() - info.startedAt }, 'Call ended');
    await this.#writeRecord(call, ending).catch((error: unknown) => {
      this.#log.error({ callId, err: error }, 'A call record was not written');
    });
    return true;
  }

  async #save(call: ManagedCall, worker: WorkerProcess, report: CallReport & { type: 'progress' }): Promise<void> {
    call.addEvents(report.events);
    if (report.events.length > 0) this.emit('progress', call, report.events);
    if (report.checkpoint === undefined) return;
    call.checkpoint = report.checkpoint;
    call.urgency = report.urgency;
    const owned = await this.#directory.save(call);
    worker.send({ type: 'saved', callId: call.id, sequence: report.sequence, owned });
    if (!owned && call.phase !== 'ending') this.evict(call);
  }

  #letGo(call: ManagedCall): void {
    for (const worker of new Set([call.worker, call.previousWorker])) {
      worker?.send({ type: 'drop', callId: call.id, disconnect: true });
    }
    call.previousWorker = undefined;
    call.pin(undefined);
    call.closeLink();
    call.enter('ending');
  }

  #remove(call: ManagedCall, ending: Ending | undefined): void {
    if (this.#calls.get(call.id) !== call) return;
    this.#calls.delete(call.id);
    this.emit('removed', call, ending);
  }
}
