import type { Directory, NodeCommand, NodeStatus } from '@trunkline/cluster';
import type { Logger } from 'pino';
import { Admission } from './calls/admission.ts';
import { CallTable, type RecordWriter } from './calls/call-table.ts';
import { EndHooks } from './calls/end-hooks.ts';
import { Mover } from './calls/mover.ts';
import { Placement } from './calls/placement.ts';
import { Drain } from './drain.ts';
import type { Deployer, Generation } from './generation.ts';
import { deskFor } from './ingress/desk.ts';
import { Reception } from './ingress/ingress.ts';
import { GatewayListeners } from './ingress/listeners.ts';
import { NodeMetrics } from './metrics.ts';
import { Outbound } from './outbound/outbound.ts';
import { Restarts } from './restart/restarts.ts';
import { until } from './until.ts';
import { Fleet } from './workers/fleet.ts';
import type { WorkerProcess } from './workers/worker-process.ts';

const ANNOUNCE_MS = 1000;
const SWEEP_MS = 5000;
const START_WAIT_MS = 3000;

export interface NodeOptions {
  readonly id: string;
  readonly publicUrl: string;
  readonly nodeUrl?: string | undefined;
  readonly generation: Generation;
  readonly deployer: Deployer;
  readonly directory: Directory;
  readonly writeRecord: RecordWriter;
  /** False while too many call records wait in memory for the disk. */
  readonly mayAdmit?: () => boolean;
  /** False while call records cannot be stored. */
  readonly keepsRecords?: () => boolean;
  readonly log: Logger;
}

/** One machine's part of the cluster: its workers and calls, from start through restarts to the drain. */
export class Node {
  readonly id: string;
  readonly publicUrl: string;
  readonly log: Logger;
  readonly directory: Directory;
  readonly fleet: Fleet;
  readonly calls: CallTable;
  readonly admission: Admission;
  readonly placement: Placement;
  readonly mover: Mover;
  readonly endHooks: EndHooks;
  readonly reception = new Reception(this);
  readonly listeners: GatewayListeners;
  readonly outbound: Outbound;
  readonly metrics: NodeMetrics;
  readonly restarts: Restarts;
  /** Resolves when a drain has finished. */
  readonly drained: Promise<void>;
  draining = false;
  readonly #options: NodeOptions;
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #drain: Drain;
  #onDrained = () => {};
  #started = false;

  constructor(options: NodeOptions) {
    const { directory, log } = options;
    this.#options = options;
    this.id = options.id;
    this.publicUrl = options.publicUrl;
    this.log = log;
    this.directory = directory;
    this.fleet = new Fleet(options.generation, log);
    this.calls = new CallTable(directory, options.writeRecord, log);
    this.admission = new Admission(this.fleet, this.calls, options.mayAdmit);
    this.placement = new Placement(this.fleet, this.calls, directory, log);
    this.mover = new Mover(this.fleet, this.calls, this.placement, directory, log);
    this.endHooks = new EndHooks(this.fleet, this.calls);
    this.listeners = new GatewayListeners(options.generation.listeners);
    this.outbound = new Outbound(this);
    this.metrics = new NodeMetrics(this);
    this.restarts = new Restarts(this, options.deployer);
    this.#drain = new Drain(this);
    this.drained = new Promise((resolve) => (this.#onDrained = resolve));

    this.fleet.on('message', (worker, message) => 'callId' in message && this.calls.receive(worker, message));
    this.fleet.on('available', () => this.shareDisabledProviders());
    directory.onCommand((command) => this.obey(command));
  }

  get status(): NodeStatus {
    const { id, draining, calls, admission } = this;
    return { id, url: this.#options.nodeUrl, draining, calls: calls.size, freeSeats: admission.freeSeats };
  }

  /** Why this node could not serve a new call, if it could not. Being full is no such reason. */
  get unreadyReason(): string | undefined {
    if (!this.admission.open) return this.draining ? 'draining' : 'starting';
    if (this.fleet.inState('ready').length > 0) return undefined;
    return this.fleet.outage ? 'no worker can be started' : 'no worker is running';
  }

  /** The workers that hold calls or may be given one. */
  workers(): WorkerProcess[] {
    return this.fleet.inState('ready', 'standby', 'quarantine', 'retiring', 'inherited');
  }

  openListeners(): Promise<void> {
    return this.listeners.open((gateway) => deskFor(this, gateway));
  }

  async start(): Promise<void> {
    this.#timers.push(
      setInterval(() => this.#announce(), ANNOUNCE_MS),
      setInterval(() => void this.#recordAbandoned(), SWEEP_MS),
    );
    this.#announce();
    await this.fleet.launch(this.fleet.generation);
    await this.#options.deployer.settle(this.fleet.generation);
    this.#started = true;
    this.admission.open = !this.draining;
    this.listeners.configure(this.fleet.generation.listeners);
    this.#announce();
    await this.outbound.configure();
  }

  /** Lets a call that arrives just before the first workers are up wait for them. */
  untilStarted(): Promise<void> {
    return until(() => this.#started, START_WAIT_MS);
  }

  drain(): void {
    if (this.draining) return;
    this.draining = this.mover.leavingNode = true;
    this.admission.open = false;
    this.listeners.drain();
    this.outbound.drain();
    this.#announce();
    this.log.info({ calls: this.calls.size }, 'Draining: no new calls are taken');
    void this.#drain.finishCalls().then(this.#onDrained);
  }

  /** False if the call is not on this node. */
  obey(command: NodeCommand): boolean {
    const call = this.calls.get(command.callId);
    if (!call) return false;
    if (command.type === 'hang_up') this.calls.hangUp(call, { reason: 'operator_hung_up' });
    else if (command.type === 'say') call.worker?.send(command);
    else if (command.epoch > call.epoch) this.calls.evict(call);
    return true;
  }

  shareDisabledProviders(): void {
    const names = this.directory.disabledProviders();
    for (const worker of this.workers()) worker.send({ type: 'disable_providers', names });
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    this.mover.close();
    await Promise.all([this.listeners.close(), this.outbound.close(), this.fleet.close()]);
  }

  /** Ends every call now. Those that no other node can resume still get their records. */
  async abort(): Promise<void> {
    this.fleet.kill();
    void this.listeners.close();
    const resumable = this.directory.peers().length > 0;
    if (!resumable)
      await Promise.all(this.calls.all().map((call) => this.calls.end(call, { reason: 'operator_hung_up' })));
  }

  #announce(): void {
    // A load balancer sends nothing to a node that is not ready, so its peers must not count on its seats.
    const ready = this.#options.keepsRecords?.() ?? true;
    this.directory.announce({ ...this.status, ...(!ready && { freeSeats: 0 }) });
    this.shareDisabledProviders();
  }

  async #recordAbandoned(): Promise<void> {
    for (const call of await this.directory.claimAbandoned())
      await this.calls.finish(call, { reason: 'connection_lost' });
  }
}
