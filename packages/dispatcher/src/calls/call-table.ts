import { EventEmitter } from 'node:events';
import type { Directory, NodeCommand, OwnedCall } from '@trunkline/cluster';
import { type CallEvent, type CallInfo, type Ending, type Json, withTenant, withVariants } from '@trunkline/core';
import type { Link, LinkEvents } from '@trunkline/gateways';
import {
  type Adoption,
  type CallCommand,
  type CallReport,
  type EndHookRequest,
  handleOf,
  type LineDescription,
  Urgency,
} from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { WorkerProcess } from '../workers/worker-process.ts';
import {
  type CallPhase,
  isLeavingNode,
  isOver,
  type PhaseEvent,
  timeoutOf,
  transition,
  workerOf,
} from './call-phase.ts';

const RECONNECT_GRACE_MS = 10_000;
/** A call with no quiet moment in this time moves anyway, and its reply goes on from the last sentence heard. */
const QUIET_WAIT_MS = 15_000;
const MAX_BUFFERED_SIGNALS = 64;

/** What the next worker is told about how the call comes to it. */
export type Handover = Omit<Adoption, 'type' | 'call'>;

/** With the `uws` engine, an upgrade request that waits at a worker's own port. Only that worker can take the call. */
export interface PendingUpgrade {
  readonly worker: WorkerProcess;
  readonly upgradeId: number;
}

/** Everything that the dispatcher needs in order to give a call to another worker at any moment. */
class CallEntry implements OwnedCall {
  info: CallInfo;
  readonly epoch: number;
  readonly events: CallEvent[] = [];
  /** How many workers in a row have crashed while holding the call, and when the last one did. */
  readonly crashes = { count: 0, lastAt: 0 };
  phase: CallPhase = { name: 'waiting' };
  phaseTimer: NodeJS.Timeout | undefined;
  /** The current agent, which differs from `info.agent` after a hand-off. */
  agent: string;
  line: LineDescription | undefined;
  checkpoint: string | undefined;
  checkpointParts: OwnedCall['checkpointParts'];
  urgency: Urgency = Urgency.idle;
  /** The dispatcher keeps the link's socket open but never reads it. An inherited worker's WebSocket has no link. */
  link: Link | undefined;
  upgrade: PendingUpgrade | undefined;
  handover: Handover = {};
  /** The worker that the call is to move to, which has been asked to open the call's provider connections. */
  target: WorkerProcess | undefined;
  /** The worker that released the call keeps its copy of the socket until the next worker confirms its own. */
  previousWorker: WorkerProcess | undefined;
  /** A hang-up command is repeated to each new worker, in case the previous one had already released the call. */
  pendingHangUp: Extract<CallCommand, { ending: Ending }> | undefined;
  /** Signals, such as a key press in a SIP INFO, that came while the call was between workers. */
  bufferedSignals: Json[] = [];
  /** Set on the outbound leg of an accepted warm transfer. Resolves to whether the two parties were connected. */
  bridged: Promise<boolean> | undefined;

  constructor({ info, epoch, checkpoint, events }: OwnedCall) {
    this.info = info;
    this.epoch = epoch;
    this.checkpoint = checkpoint;
    this.agent = info.agent;
    this.addEvents(events);
  }

  get id(): string {
    return this.info.id;
  }

  get worker(): WorkerProcess | undefined {
    return workerOf(this.phase);
  }

  get toolRunning(): boolean {
    const count = (type: CallEvent['type']) => this.events.filter((event) => event.type === type).length;
    return count('tool_started') > count('tool_finished');
  }

  addEvents(events: readonly CallEvent[]): void {
    this.info = withVariants(withTenant(this.info, events), events);
    for (const event of events) {
      this.events.push(event);
      if (event.type === 'handed_off') this.agent = event.agent;
    }
  }
}

/** A call on this node. Other files can only read a call; they change it through `CallTable`. */
export type ManagedCall = Readonly<CallEntry>;

interface CallTableEvents {
  added: [ManagedCall];
  progress: [ManagedCall, readonly CallEvent[]];
  /** A call that began with no tenant now has one. */
  tenantKnown: [ManagedCall];
  /** The call's worker has suspended the call, which now needs its next worker. */
  released: [ManagedCall];
  /** The call failed on unproven code, and its worker suspended it before the caller heard an apology. */
  handedBack: [call: ManagedCall, failure: string];
  /** The call has begun to end, and its link is still open. */
  ending: [ManagedCall, Ending];
  /** No worker saw the call end, so some worker must still run the agent's end hook. */
  endHookNeeded: [EndHookRequest];
  /** With no ending, the call goes on at another node. */
  removed: [ManagedCall, Ending | undefined];
}

/** A worker that ends a call has already run the agent's end hook. */
type EndedBy = 'worker' | 'dispatcher';

/** `endedAt` is given only for a call that ended before now. */
export type RecordWriter = (call: OwnedCall, ending: Ending, endedAt?: number) => Promise<void>;

/** Gives the caller id of the call's tenant, which its transfers show in place of the node's. */
type CallerIdSource = (call: CallInfo) => string | undefined;

/** Owns this node's calls from their arrival to their record. Every change of phase goes through `#apply`. */
export class CallTable extends EventEmitter<CallTableEvents> {
  readonly #calls = new Map<string, CallEntry>();
  readonly #directory: Directory;
  readonly #writeRecord: RecordWriter;
  readonly #log: Logger;
  readonly #callerIdOf: CallerIdSource;

  constructor(
    directory: Directory,
    writeRecord: RecordWriter,
    log: Logger,
    callerIdOf: CallerIdSource = () => undefined,
  ) {
    super();
    this.setMaxListeners(0);
    this.#directory = directory;
    this.#writeRecord = writeRecord;
    this.#log = log;
    this.#callerIdOf = callerIdOf;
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

  /** Adds a call in the `waiting` phase. If this node still holds an earlier connection of the call, that one closes. */
  add(owned: OwnedCall, connection: Partial<Pick<CallEntry, 'link' | 'upgrade' | 'handover'>> = {}): ManagedCall {
    const call: CallEntry = Object.assign(new CallEntry(owned), connection);
    const earlier = this.#calls.get(call.id);
    if (earlier) this.#closeConnection(earlier, { type: 'close' });
    call.pendingHangUp = earlier?.pendingHangUp;
    // With the `uws` engine, a call is handed back by reconnecting.
    if (earlier?.target && earlier.handover.handedBack) call.handover = { ...call.handover, handedBack: true };
    this.#calls.set(call.id, call);
    this.emit('added', call);
    return call;
  }

  /** Sends the call's socket and checkpoint to a worker. A call whose socket has gone is disconnected instead. */
  assign(call: CallEntry, worker: WorkerProcess): void {
    const handle = call.link?.socket && handleOf(call.link.socket);
    const upgradeId = call.upgrade?.upgradeId;
    call.upgrade = undefined;
    if (!handle && upgradeId === undefined) this.disconnect(call);
    else if (this.#apply(call, { type: 'assign', worker })) {
      call.target = undefined;
      // A worker that gets a call again drops its earlier copy by itself.
      if (call.previousWorker === worker) call.previousWorker = undefined;
      const { info, epoch, checkpoint, events } = call;
      const data = { info, epoch, checkpoint, events, mediaParams: call.link?.mediaParams };
      worker.send({ type: 'adopt', call: data, ...call.handover, upgradeId }, handle);
      for (const signal of call.bufferedSignals) worker.send({ type: 'signal', callId: call.id, signal });
      if (call.pendingHangUp) worker.send(call.pendingHangUp);
    }
  }

  /** Records that a worker of the previous dispatcher is serving the call. */
  reattach(call: CallEntry, worker: WorkerProcess, recoverLink?: (events: LinkEvents) => Link | undefined): void {
    this.#apply(call, { type: 'reattach', worker });
    if (!recoverLink) return;
    const events = this.linkEventsOf(call);
    call.link = recoverLink(events);
    events.changed();
  }

  unassign(call: CallEntry): void {
    this.#apply(call, { type: 'unassign' });
  }

  /** Takes the call from its dead worker. The next worker resumes the call from its last checkpoint. */
  recover(call: CallEntry, handover: Pick<Handover, 'mayWait' | 'handedBack'>): void {
    call.handover = { cause: 'crash', checkpointLost: call.handover.checkpointLost, ...handover };
    this.unassign(call);
  }

  setTarget(call: CallEntry, target: WorkerProcess | undefined): void {
    call.target = target;
  }

  /** Asks the worker to suspend the call at a quiet moment. The `released` event follows. */
  release(call: CallEntry, leavingNode: boolean): void {
    if (this.#apply(call, { type: 'release', leavingNode }))
      call.worker?.send({ type: 'release', callId: call.id, withinMs: QUIET_WAIT_MS });
  }

  cancelRelease(call: CallEntry): void {
    if (this.#apply(call, { type: 'cancel_release' })) call.worker?.send({ type: 'cancel_release', callId: call.id });
  }

  awaitFallback(call: CallEntry): void {
    this.#apply(call, { type: 'fall_back' });
  }

  transferWithoutWorker(call: CallEntry, to: string): void {
    if (this.#apply(call, { type: 'transfer' })) call.link?.transfer?.(to, this.#callerIdOf(call.info));
  }

  /** Keeps an ending call's link open until `bridged` settles. Call this from an `ending` listener. */
  awaitBridge(call: CallEntry, bridged: Promise<boolean>): void {
    call.bridged = bridged;
  }

  /** A gateway's listener reports through these what its signalling learns about the call. */
  linkEventsOf(call: CallEntry): LinkEvents {
    const callId = call.id;
    return {
      changed: () => call.worker?.send({ type: 'media_params', callId, mediaParams: call.link?.mediaParams }),
      signal: (signal) => {
        if (call.phase.name !== 'live')
          call.bufferedSignals = [...call.bufferedSignals, signal].slice(-MAX_BUFFERED_SIGNALS);
        call.worker?.send({ type: 'signal', callId, signal });
      },
      transferFailed: (why) => {
        if (call.worker) call.worker.send({ type: 'transfer_failed', callId, why });
        else if (this.#awaitsGateway(call)) void this.end(call, { reason: 'transfer_failed' });
      },
      ended: (ending) => this.hangUp(call, ending, 'stop'),
    };
  }

  handleReport(worker: WorkerProcess, report: CallReport): void {
    const call = this.#calls.get(report.callId);
    if (call?.worker !== worker || isOver(call.phase)) return;
    switch (report.type) {
      case 'adopted':
        this.#apply(call, { type: 'adopted' });
        call.bufferedSignals = [];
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
        call.link?.transfer?.(report.to, this.#callerIdOf(call.info));
        break;
      case 'released': {
        const { bufferedInput, failure } = report;
        call.handover = { cause: 'restart', bufferedInput, handedBack: failure !== undefined };
        call.previousWorker = worker;
        if (failure === undefined || isLeavingNode(call.phase)) this.emit('released', call);
        else this.emit('handedBack', call, failure);
        break;
      }
      case 'disconnected':
        // The gateway may have reconnected before a slow worker noticed that the earlier connection closed.
        if (report.epoch === call.epoch) this.disconnect(call);
        break;
      case 'ended':
        void this.end(call, report.ending, 'worker');
        break;
    }
  }

  /** Runs a command from the admin API or another node. Returns false if the call is not on this node. */
  handleCommand(command: NodeCommand): boolean {
    const call = this.#calls.get(command.callId);
    if (!call) return false;
    if (command.type === 'hang_up') this.hangUp(call, { reason: 'operator_hung_up' });
    else if (command.epoch > call.epoch) this.evict(call);
    return true;
  }

  /** Delivers a command to whichever node has the call. */
  async sendCommand(command: NodeCommand): Promise<'delivered' | 'no_such_call' | 'unreachable'> {
    if (this.handleCommand(command)) return 'delivered';
    const status = await this.#directory.status(command.callId);
    if (status.state !== 'live') return 'no_such_call';
    return (await this.#directory.send(status.call.node, command)) ? 'delivered' : 'unreachable';
  }

  /** With `close` the worker first speaks a closing line, and with `stop` it does not. A call with no worker ends now. */
  hangUp(call: CallEntry, ending: Ending, type: 'close' | 'stop' = 'close'): void {
    call.pendingHangUp = { type, callId: call.id, ending };
    if (call.worker) call.worker.send(call.pendingHangUp);
    else void this.end(call, ending);
  }

  /** Closes the connection and gives the gateway time to reconnect, to this node or another. */
  disconnect(call: CallEntry): void {
    if (isOver(call.phase)) return;
    const graceMs = call.link?.reconnects === false ? 0 : (call.link?.reconnectGraceMs ?? RECONNECT_GRACE_MS);
    if (call.pendingHangUp) void this.end(call, call.pendingHangUp.ending);
    else this.#closeConnection(call, { type: 'disconnect', graceMs });
  }

  /** Restarts a disconnected call's grace period, because its gateway has asked for a new stream. */
  expectReconnect(callId: string): void {
    const call = this.#calls.get(callId);
    if (call && this.#awaitsGateway(call)) this.disconnect(call);
  }

  /** Removes a call without a record, because another node owns the call or soon will. */
  evict(call: CallEntry): void {
    if (this.#calls.get(call.id) !== call) return;
    this.#closeConnection(call, { type: 'close' });
    this.#directory.disown(call.id);
    this.#remove(call, undefined);
  }

  async end(call: CallEntry, intended: Ending, by: EndedBy = 'dispatcher'): Promise<void> {
    if (!this.#apply(call, { type: 'end' })) return;
    this.emit('ending', call, intended);
    const bridgeFailed = call.bridged && !(await call.bridged);
    const ending: Ending = bridgeFailed ? { ...intended, reason: 'transfer_failed' } : intended;
    const owned = await this.record(call, ending, by);
    call.worker?.send({ type: 'recorded', callId: call.id });
    // Closing the phase first unpins the worker, which ends its side of the connection by itself and needs no `drop`.
    this.#apply(call, { type: 'close' });
    this.#closeConnection(call, { type: 'close' });
    this.#remove(call, owned ? ending : undefined);
  }

  /** Writes a call's tombstone and record. Returns false, and writes nothing, if the call has a later owner. */
  async record(call: OwnedCall, ending: Ending, by: EndedBy = 'dispatcher', endedAt?: number): Promise<boolean> {
    const callerId = ending.transferTo && this.#callerIdOf(withTenant(call.info, call.events));
    if (!(await this.#directory.finish(call, callerId ? { ...ending, callerId } : ending))) return false;
    const { checkpoint } = call;
    const info = withVariants(call.info, call.events);
    if (by === 'dispatcher' && checkpoint)
      this.emit('endHookNeeded', { type: 'run_end_hook', info, checkpoint, ending });
    const callId = info.id;
    this.#log.info(
      { callId, reason: ending.reason, durationMs: (endedAt ?? Date.now()) - info.startedAt },
      'Call ended',
    );
    await this.#writeRecord(call, ending, endedAt).catch((error: unknown) => {
      this.#log.error({ callId, err: error }, 'A call record was not written');
    });
    return true;
  }

  /** Makes a transition, updates the workers' call counts and restarts the timeout. Returns false if none applies. */
  #apply(call: CallEntry, event: PhaseEvent): boolean {
    const next = transition(call.phase, event);
    if (!next) return false;
    const worker = workerOf(next);
    if (worker !== call.worker || event.type === 'assign') {
      call.worker?.callIds.delete(call.id);
      worker?.callIds.add(call.id);
      worker?.expectedCallIds.delete(call.id);
    }
    call.phase = next;
    clearTimeout(call.phaseTimer);
    const timeout = timeoutOf(next);
    const expire = () => (timeout?.reason ? this.end(call, { reason: timeout.reason }) : this.disconnect(call));
    call.phaseTimer = timeout && setTimeout(expire, timeout.afterMs);
    return true;
  }

  #awaitsGateway({ phase }: CallEntry): boolean {
    return phase.name === 'disconnected' || phase.name === 'transferring';
  }

  async #save(call: CallEntry, worker: WorkerProcess, report: CallReport & { type: 'progress' }): Promise<void> {
    const { tenant } = call.info;
    call.addEvents(report.events);
    if (call.info.tenant !== tenant) this.emit('tenantKnown', call);
    if (report.events.length > 0) this.emit('progress', call, report.events);
    if (report.checkpoint === undefined) return;
    const head = report.head === true ? call.checkpointParts?.head : (report.head ?? '');
    // A late report about the call's last connection may continue a head that this entry never had.
    if (head === undefined) return;
    // Joining two strings copies neither until the result is read, which happens only when the call moves.
    call.checkpoint = head + report.checkpoint;
    call.checkpointParts = head === '' ? undefined : { head, tail: report.checkpoint };
    call.urgency = report.urgency;
    const owned = await this.#directory.save(call, report.routine);
    if (!report.routine) worker.send({ type: 'saved', callId: call.id, sequence: report.sequence, owned });
    if (!owned && !isOver(call.phase)) this.evict(call);
  }

  /** Closes every copy of the call's socket: the workers' and the dispatcher's own. */
  #closeConnection(call: CallEntry, event: PhaseEvent): void {
    for (const worker of new Set([call.worker, call.previousWorker]))
      worker?.send({ type: 'drop', callId: call.id, disconnect: true });
    call.previousWorker = undefined;
    this.#apply(call, event);
    call.link?.close();
    call.link = undefined;
  }

  #remove(call: CallEntry, ending: Ending | undefined): void {
    if (this.#calls.get(call.id) !== call) return;
    this.#calls.delete(call.id);
    this.emit('removed', call, ending);
  }
}
