import { setTimeout as sleep } from 'node:timers/promises';
import type { CampaignStore, SwitchStore } from '@trunkline/campaigns/store';
import type { Directory, NodeStatus } from '@trunkline/cluster';
import type { Logger } from 'pino';
import { tenantCallerId } from './access/dial-tenant.ts';
import { Admission } from './calls/admission.ts';
import { CallTable, type RecordWriter } from './calls/call-table.ts';
import { EndHooks } from './calls/end-hooks.ts';
import { Mover } from './calls/mover.ts';
import { Placement } from './calls/placement.ts';
import { limitLateTenants } from './calls/tenant-limits.ts';
import { Drain } from './drain.ts';
import type { Deployer, Generation } from './generation.ts';
import { Ingress } from './ingress/ingress.ts';
import { GatewayListeners } from './ingress/listeners.ts';
import { CallRecovery, type RecoveryOptions } from './journal/call-recovery.ts';
import { NodeMetrics } from './metrics.ts';
import { Outbound } from './outbound/outbound.ts';
import { Peers } from './peers/peers.ts';
import { ProviderSwitches } from './provider-switches.ts';
import { Restarts } from './restart/restarts.ts';
import { acceptOrders } from './supervision/requests.ts';
import { SupervisedCalls } from './supervision/supervised-calls.ts';
import { guardVariants } from './variants/guard.ts';
import { addVariantMetrics } from './variants/metrics.ts';
import { VariantSplits } from './variants/splits.ts';
import type { VariantStore } from './variants/store.ts';
import { Fleet } from './workers/fleet.ts';
import { LoadSampler, SAMPLE_MS } from './workers/load-sampler.ts';

const ANNOUNCE_MS = 1000;
const SWEEP_MS = 5000;
const SWITCHES_WAIT_MS = 2000;

export interface NodeOptions extends RecoveryOptions {
  readonly id: string;
  readonly publicUrl: string;
  readonly nodeUrl?: string | undefined;
  readonly sharedDatabase?: boolean;
  readonly generation: Generation;
  readonly deployer: Deployer;
  readonly directory: Directory;
  readonly dataDir: string;
  readonly campaignStore: CampaignStore;
  readonly switchStore: SwitchStore;
  readonly variantStore: VariantStore;
  readonly writeRecord: RecordWriter;
  /** False while too many call records wait in memory for the disk. */
  readonly mayAdmit?: () => boolean;
  /** False while call records cannot be stored. */
  readonly keepsRecords?: () => boolean;
  readonly log: Logger;
}

/** One machine's part of the cluster. This class builds the dispatcher's parts, and starts and stops them. */
export class Node {
  readonly id: string;
  readonly publicUrl: string;
  readonly log: Logger;
  readonly directory: Directory;
  readonly peers: Peers;
  readonly fleet: Fleet;
  readonly calls: CallTable;
  readonly supervised: SupervisedCalls;
  readonly admission: Admission;
  readonly mover: Mover;
  readonly ingress: Ingress;
  readonly listeners: GatewayListeners;
  readonly outbound: Outbound;
  readonly providerSwitches: ProviderSwitches;
  readonly variants: VariantSplits;
  readonly metrics: NodeMetrics;
  readonly restarts: Restarts;
  /** Resolves when a drain has finished. */
  readonly drained: Promise<void>;
  readonly #options: NodeOptions;
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #drain: Drain;
  readonly #recovery: CallRecovery;
  #onDrained = () => {};

  constructor(options: NodeOptions) {
    const { deployer, directory, generation, log, publicUrl } = options;
    // The order matters: the parts hear the events of `fleet` and `calls` in the order in which they are built.
    const fleet = new Fleet(generation, log);
    const calls = new CallTable(directory, options.writeRecord, log, ({ tenant }) =>
      tenantCallerId(fleet.generation, tenant),
    );
    this.#recovery = new CallRecovery(
      { calls, directory, log, nodeId: options.id, writeRecord: options.writeRecord },
      options,
    );
    this.variants = new VariantSplits(options.variantStore, fleet, options.dataDir);
    const admission = new Admission(
      fleet,
      calls,
      directory,
      options.mayAdmit,
      (call) => this.#recovery.withHistory(call),
      this.variants.variantFor,
    );
    const placement = new Placement(fleet, calls, directory, log);
    const mover = new Mover(fleet, calls, placement, directory, log);
    const endHooks = new EndHooks(fleet, calls);
    const listeners = new GatewayListeners(generation.listeners);
    const parts = { admission, calls, directory, endHooks, fleet, listeners, log, mover, placement, publicUrl };
    const providerSwitches = new ProviderSwitches(options.switchStore, fleet, options.dataDir);
    this.providerSwitches = providerSwitches;
    this.outbound = new Outbound(parts, options.campaignStore);
    this.metrics = new NodeMetrics({ ...parts, isGenerationFailing: () => this.restarts.failure !== undefined });
    addVariantMetrics(this.metrics.registry, calls, this.variants);
    guardVariants(parts, this.variants);
    this.restarts = new Restarts({ ...parts, deployer, providerSwitches, configure: () => this.#configure() });
    this.ingress = new Ingress({ ...parts, countRefusal: this.metrics.countRefusal });
    this.#drain = new Drain(parts);
    this.drained = new Promise((resolve) => (this.#onDrained = resolve));
    this.#options = options;
    this.id = options.id;
    this.publicUrl = publicUrl;
    this.log = log;
    this.directory = directory;
    this.peers = new Peers(options.id, directory, log);
    this.fleet = fleet;
    this.calls = calls;
    this.supervised = new SupervisedCalls(calls, fleet);
    this.admission = admission;
    this.mover = mover;
    this.listeners = listeners;

    fleet.on('message', (worker, message) => 'callId' in message && calls.handleReport(worker, message));
    acceptOrders(this);
    limitLateTenants(fleet, calls, directory);
    directory.onCommand((command) => calls.handleCommand(command));
  }

  get status(): NodeStatus {
    const { draining, freeSeats } = this.admission;
    const { nodeUrl, sharedDatabase } = this.#options;
    return { id: this.id, url: nodeUrl, sharedDatabase, draining, calls: this.calls.size, freeSeats };
  }

  openListeners(): Promise<void> {
    return this.listeners.open((gateway) => this.ingress.forListener(gateway));
  }

  /** `mayServe` runs once the node has announced itself and before it takes calls. If it rejects, so does the start. */
  async start(mayServe?: () => Promise<void>): Promise<void> {
    const sampler = new LoadSampler(this.fleet, this.mover, this.admission.pacer, () => this.#options.deployer.pids);
    this.#timers.push(
      setInterval(() => sampler.sample(), SAMPLE_MS),
      setInterval(() => this.#announce(), ANNOUNCE_MS),
      setInterval(() => void this.#recordAbandoned(), SWEEP_MS),
    );
    this.#announce();
    await this.#recovery.open();
    await this.fleet.launch(this.fleet.generation);
    await mayServe?.();
    await this.#options.deployer.settle(this.fleet.generation);
    const switchesRead = Promise.all([this.providerSwitches.start(), this.variants.start()]);
    // Other nodes may have switched a provider off, or changed variants' weights, while this one was away.
    if (this.#options.sharedDatabase) await Promise.race([switchesRead, sleep(SWITCHES_WAIT_MS)]);
    this.admission.start();
    this.#recovery.recover();
    this.#announce();
    await this.#configure();
  }

  drain(): void {
    if (this.admission.draining) return;
    this.admission.drain();
    this.mover.leavingNode = true;
    this.listeners.drain();
    this.#announce();
    this.log.info({ calls: this.calls.size }, 'Draining: no new calls are taken');
    void this.#drain.finishCalls(this.fleet.generation.drainTimeoutMs).then(this.#onDrained);
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    this.mover.close();
    this.providerSwitches.close();
    this.variants.close();
    await Promise.all([this.listeners.close(), this.outbound.close(), this.fleet.close(), this.#recovery.close()]);
  }

  /** Ends every call now. Calls that no other node can resume still get their records. */
  async abort(): Promise<void> {
    this.fleet.kill();
    void this.listeners.close();
    const resumable = this.directory.peers().length > 0;
    if (!resumable)
      await Promise.all(this.calls.all().map((call) => this.calls.end(call, { reason: 'operator_hung_up' })));
  }

  #configure(): Promise<void> {
    this.listeners.configure(this.fleet.generation.listeners);
    return this.outbound.configure();
  }

  #announce(): void {
    // A load balancer sends nothing to a node that is not ready, so its peers must not count on its seats.
    const ready = this.#options.keepsRecords?.() ?? true;
    this.directory.announce({ ...this.status, ...(!ready && { freeSeats: 0 }) });
    this.providerSwitches.tellWorkers();
  }

  async #recordAbandoned(): Promise<void> {
    for (const call of await this.directory.claimAbandoned())
      await this.calls.record(call, { reason: 'connection_lost' });
  }
}
