import type { AgentSource, SavedCall, Sealer } from '@trunkline/conversation';
import type { CallEventBody, CallInfo, Ending, VariantWeights } from '@trunkline/core';
import type { AnyMedia } from '@trunkline/gateways';
import {
  type Adoption,
  type CallData,
  decodeCheckpoint,
  type EndHookRequest,
  HEARTBEAT_MS,
  type Reattachment,
  type ToWorker,
} from '@trunkline/protocol';
import type { Logger } from 'pino';
import { AdoptionQueue } from './adoption-queue.ts';
import type { AudioPool } from './audio/pool.ts';
import { BatchingControl } from './batching.ts';
import { type AdminAddress, DispatcherLink } from './dispatcher-link.ts';
import { logEvent } from './event-log.ts';
import { type CallHost, HostedCall } from './hosted-call.ts';
import { HostedChats } from './hosted-chats.ts';
import { LoadMonitor } from './load-monitor.ts';
import type { WorkerMetrics } from './metrics.ts';
import { Preparations } from './preparation/preparations.ts';
import type { AttemptTally } from './provider-attempts.ts';
import type { SessionFactory } from './session-runner.ts';
import { startTicker } from './ticker.ts';
import { NODE_TRANSPORTS, openMediaConnection, type Transports } from './transports/transport.ts';

/** How long ended calls wait for a new dispatcher before this worker writes their records itself. */
const ORPHAN_WAIT_MS = 3000;
const MESSAGES_PER_CLOCK_CHECK = 512;

export interface WorkerOptions {
  readonly id: string;
  readonly log: Logger;
  readonly logTranscripts: boolean;
  readonly hasRedis: boolean;
  readonly gateways: ReadonlyMap<string, AnyMedia>;
  /** The transport for RTP, if a gateway needs it, and any replacement for another, such as the `uws` engine's for WebSockets. */
  readonly transports?: Transports;
  readonly pool: AudioPool;
  readonly metrics: WorkerMetrics;
  readonly startSession: SessionFactory;
  readonly findAgent: AgentSource;
  sealerFor(call: CallInfo): Sealer | undefined;
  endSavedCall(call: SavedCall): void;
  disableProviders(names: readonly string[]): void;
  setVariantWeights(weights: Readonly<Record<string, VariantWeights>>): void;
  readonly attemptTally?: AttemptTally;
  findDispatcher(): Promise<AdminAddress>;
  /** Writes a call's record when there is no dispatcher to write it. */
  writeRecord(call: CallData, ending: Ending): Promise<void>;
}

/** Hosts calls until the dispatcher says to exit or, with no dispatcher, until the last one ends. */
export class Worker {
  readonly finished: Promise<void>;
  readonly #options: WorkerOptions;
  readonly #calls = new Map<string, HostedCall>();
  readonly #pacedCalls = new Set<HostedCall>();
  readonly #batchingControl = new BatchingControl();
  readonly #chats: HostedChats;
  readonly #adoptions = new AdoptionQueue();
  readonly #transports: Transports;
  readonly #link: DispatcherLink;
  readonly #callHost: CallHost;
  readonly #load = new LoadMonitor();
  readonly #preparations: Preparations;
  #handsBackFailures = false;
  #ticks = 0;
  #heartbeatAt = 0;
  #messagesRead = 0;
  #orphanedAt: number | undefined;
  #finish = () => {};

  constructor(options: WorkerOptions) {
    const { id, log, pool, metrics, startSession } = options;
    this.#options = options;
    this.#transports = { ...NODE_TRANSPORTS, ...options.transports };
    this.#preparations = new Preparations(options.findAgent, options.sealerFor);
    this.#chats = new HostedChats(options, (report) => this.#link.send(report));
    this.#link = new DispatcherLink({
      receive: (message, handle) => this.#receive(message, handle),
      orphaned: () => this.#orphaned(),
      refused: () => log.error('The new dispatcher refuses this worker, which goes on alone until its last call ends'),
      reattachment: () => this.#reattachment(),
      findDispatcher: options.findDispatcher,
    });
    this.#callHost = {
      workerId: id,
      log,
      audio: pool,
      startSession,
      observe(event, callId) {
        metrics.observe(event);
        logEvent(log, callId, event, options.logTranscripts);
      },
      runEndHook: (lost) => this.#runEndHook(lost),
      messageRead: () => this.#messageRead(),
      isRecoverable: () => options.hasRedis || this.#link.connected,
      preparedConnections: (callId) => this.#preparations.connectionsOf(callId),
      handsBackFailures: () => this.#handsBackFailures,
      report: (report) => this.#link.send(report),
      flushReports: () => this.#link.flush(),
      forget: (call) => {
        this.#pacedCalls.delete(call);
        if (this.#calls.get(call.id) === call) this.#calls.delete(call.id);
      },
    };
    const stopTicker = startTicker((now, lateMs) => this.#tick(now, lateMs));
    this.finished = new Promise<void>((resolve) => {
      this.#finish = resolve;
    }).finally(stopTicker);
    const port = this.#transports.websocket?.forwardUpgrades?.((request) => {
      this.#link.send(request);
      this.#link.flush();
    });
    this.#link.send({ type: 'ready', port });
    this.#link.flush();
  }

  #tick(now: number, lateMs: number): void {
    const { pool, metrics } = this.#options;
    this.#load.tick(lateMs, pool.backlogMs(now));
    metrics.observeLoopLag(lateMs);
    for (const call of this.#pacedCalls) call.pace(now);
    const { batching } = this.#batchingControl;
    const tick = ++this.#ticks;
    // Leaving out whole ticks also halves the batches for the audio thread, and the messages to the dispatcher.
    if (tick % batching.urgent !== 0) return;
    for (const call of this.#calls.values()) call.tick(now, tick, batching);
    pool.flush();
    if (!this.#link.connected) this.#tickOrphaned(now);
    if (now >= this.#heartbeatAt) this.#sendHeartbeat(now);
    this.#link.flush();
  }

  /** A backlog of messages can delay the tick for seconds, so reading messages also sends heartbeats. */
  #messageRead(): void {
    if (++this.#messagesRead < MESSAGES_PER_CLOCK_CHECK) return;
    this.#messagesRead = 0;
    const now = performance.now();
    if (now < this.#heartbeatAt + HEARTBEAT_MS) return;
    this.#sendHeartbeat(now);
    this.#link.flush();
  }

  #sendHeartbeat(now: number): void {
    this.#heartbeatAt = now + HEARTBEAT_MS;
    const load = this.#load.read([...this.#pacedCalls].some((call) => call.unbuffered));
    this.#batchingControl.update(this.#calls.size, Math.max(load.cpu, load.loopUtilization));
    this.#link.send({ type: 'heartbeat', load });
    const attempts = this.#options.attemptTally?.take();
    if (attempts?.length) this.#link.send({ type: 'provider_attempts', attempts });
  }

  #receive(message: ToWorker, handle: unknown): void {
    switch (message.type) {
      case 'adopt':
        if (message.mayWait) this.#adoptions.add(message.call.info.id, () => this.#adopt(message, handle));
        else this.#adopt(message, handle);
        break;
      case 'run_end_hook':
        this.#runEndHook(message);
        break;
      case 'prepare':
        void this.#preparations.prepare(message).then((failure) => {
          this.#link.send({ type: 'prepared', requestId: message.requestId, failure });
        });
        break;
      case 'cancel_preparation':
        this.#preparations.cancel(message.callId);
        break;
      case 'hand_back_failures':
        this.#handsBackFailures = message.enabled;
        break;
      case 'all_sent':
        this.#adoptions.startInBatches();
        break;
      case 'refuse_upgrade':
        this.#transports.websocket?.refuseUpgrade?.(message.upgradeId, message.status);
        break;
      case 'disable_providers':
        this.#options.disableProviders(message.names);
        break;
      case 'variant_weights':
        this.#options.setVariantWeights(message.weights);
        break;
      case 'send_metrics':
        void this.#sendMetrics();
        break;
      case 'chat':
        this.#chats.handle(message);
        break;
      case 'exit':
        this.#chats.suspendAll();
        void this.#sendMetrics().then(this.#finish);
        break;
      default:
        this.#adoptions.start(message.callId);
        this.#calls.get(message.callId)?.handleCommand(message);
    }
  }

  #adopt(adoption: Adoption, handle: unknown): void {
    const { id: callId, gateway } = adoption.call.info;
    const media = this.#options.gateways.get(gateway);
    const socket = { handle, upgradeId: adoption.upgradeId, realign: !adoption.bufferedInput };
    const connection = media && openMediaConnection(this.#transports, media, socket);
    if (!connection) {
      this.#options.log.error({ callId }, media ? 'A call came without its socket' : `No gateway "${gateway}" here`);
      this.#link.send({ type: 'disconnected', callId, epoch: adoption.call.epoch });
      return;
    }
    this.#calls.get(callId)?.handleCommand({ type: 'drop', callId, disconnect: false });
    this.#link.send({ type: 'adopted', callId });
    const call = new HostedCall(adoption, connection, this.#callHost);
    this.#calls.set(callId, call);
    if (call.paced) this.#pacedCalls.add(call);
  }

  #runEndHook({ info: call, checkpoint, ending }: Omit<EndHookRequest, 'type'>): void {
    const snapshot = decodeCheckpoint(checkpoint)?.snapshot;
    const report = (event: CallEventBody) => this.#callHost.observe(event, call.id);
    if (snapshot) this.#options.endSavedCall({ call, snapshot, ending, report });
  }

  async #sendMetrics(): Promise<void> {
    const { metrics, pool } = this.#options;
    const depths = { sentences: 0, playbackMs: 0 };
    for (const call of this.#calls.values()) call.addQueueDepths(depths);
    this.#link.send({ type: 'metrics', metrics: await metrics.snapshot(depths, pool.waitingBytes) });
    this.#link.flush();
  }

  #orphaned(): void {
    // The next dispatcher has no older code to give a call to.
    this.#handsBackFailures = false;
    this.#adoptions.startAll();
    this.#chats.stopAll();
    this.#orphanedAt = performance.now();
    if (this.#calls.size > 0)
      this.#options.log.warn({ calls: this.#calls.size }, 'The dispatcher is gone; calls go on');
  }

  #reattachment(): Reattachment {
    const calls = [...this.#calls.values()].map(({ progress, released, ending }) => ({
      ...progress.takeWhole(),
      released,
      ending,
    }));
    return { type: 'reattach', id: this.#options.id, pid: process.pid, calls };
  }

  /** With no dispatcher nobody can move a call or confirm a checkpoint, and tools must not wait for one. */
  #tickOrphaned(now: number): void {
    const waiting = now - (this.#orphanedAt ?? now) < ORPHAN_WAIT_MS;
    let anyLive = false;
    for (const call of this.#calls.values()) {
      call.progress.acknowledge(true);
      if (call.released && !waiting) call.handleCommand({ type: 'drop', callId: call.id, disconnect: false });
      anyLive ||= !call.ending;
    }
    if (anyLive || (waiting && this.#calls.size > 0)) return;
    const ended = [...this.#calls.values()];
    this.#calls.clear();
    this.#recordAndFinish(ended);
  }

  #recordAndFinish(ended: readonly HostedCall[]): void {
    const finish = this.#finish;
    this.#finish = () => {};
    const writes = ended.map(({ id, progress, ending }) =>
      this.#options
        .writeRecord(progress.callData, ending ?? { reason: 'connection_lost' })
        .catch((error: unknown) =>
          this.#options.log.error({ callId: id, err: error }, 'A call record was not written'),
        ),
    );
    void Promise.all(writes).then(finish);
  }
}
