import { randomInt } from 'node:crypto';
import type { CallInfo, Ending } from '@trunkline/core';
import type {
  CallLookup,
  ClaimResult,
  LiveCall,
  LiveCallWithEvents,
  NodeCommand,
  NodeStatus,
  OwnedCall,
  PeerMessage,
  SeatLimit,
} from '../directory.ts';
import { LocalDirectory } from '../local/local-directory.ts';
import { keys } from '../redis/keys.ts';
import type { RedisLink } from '../redis/link.ts';
import { type Timings, tombstoneLifetimeMs } from '../timings.ts';
import { type Owner, RedisCallStore, type WriteResult } from './call-store.ts';
import { type HeartbeatResult, NodeRegistry } from './node-registry.ts';
import { Resync } from './resync.ts';
import { RedisSeatStore } from './seat-store.ts';

const BATCH = 100;
/** How long routine saves wait for each other. A node with few calls would save little by waiting. */
const SAVE_WAIT_MS = { perCall: 0.25, most: 100 };

/**
 * The directory of a cluster. Each change is made in memory and then written to Redis. Where Redis answers, its answer
 * overrides the node's memory.
 */
export class SharedDirectory extends LocalDirectory {
  readonly #lease = String(randomInt(1, 2 ** 47));
  readonly #link: RedisLink;
  readonly #callStore: RedisCallStore;
  readonly #seatStore: RedisSeatStore;
  readonly #registry: NodeRegistry;
  readonly #resync: Resync;
  /** The calls that this node claimed from a silent owner. Their workers may still be running them. */
  readonly #claimedAsAbandoned = new WeakSet<OwnedCall>();
  /** The calls that have a routine save waiting for the next batch. */
  readonly #batched = new Set<string>();
  #status: NodeStatus | undefined;
  #lastHeartbeat: HeartbeatResult | undefined;
  #heartbeatsRefusedSince: number | undefined;

  constructor(nodeId: string, timings: Timings, link: RedisLink) {
    super(nodeId, timings);
    const me = { lease: this.#lease, node: nodeId };
    this.#link = link;
    this.#callStore = new RedisCallStore(link, me);
    this.#seatStore = new RedisSeatStore(link, this.#lease, timings.leaseMs);
    this.#registry = new NodeRegistry(link, me, timings);
    this.#resync = new Resync(link, timings.leaseMs, (since) => this.#writeAllBack(since));
  }

  async join(): Promise<void> {
    this.#link.on('connected', () => void this.#sendHeartbeat());
    await this.#link.subscribe(keys.commands(this.nodeId), (message) => this.#receive(JSON.parse(message)));
    await this.#sendHeartbeat();
  }

  override get healthy(): boolean {
    return this.#link.healthy;
  }

  override announce(status: NodeStatus): void {
    super.announce(status);
    this.#status = status;
    void this.#sendHeartbeat();
  }

  override peers(): readonly NodeStatus[] {
    // Without Redis no call can resume on a peer, so none counts.
    return (this.healthy && this.#lastHeartbeat?.peers) || [];
  }

  override async send(node: string, command: NodeCommand | PeerMessage): Promise<boolean> {
    if (node === this.nodeId) return super.send(node, command);
    const receivers = await this.#link.attempt((redis) => redis.publish(keys.commands(node), JSON.stringify(command)));
    // Redis Cluster counts only the subscribers of the server that was asked.
    return Boolean(receivers) || (this.#link.redis.isCluster && this.peers().some(({ id }) => id === node));
  }

  override async spendToken(id: string, ttlMs: number): Promise<boolean> {
    return (await super.spendToken(id, ttlMs)) && (await this.#spendInRedis(id, ttlMs)) !== null;
  }

  override async takeSeats(callId: string, limits: readonly SeatLimit[], holdMs?: number): Promise<boolean> {
    if (limits.length === 0) return true;
    const fitHere = this.seats.fit(callId, limits);
    // The seats are granted before Redis answers, so that a call which ends meanwhile releases them.
    const undo = this.seats.grant(callId, limits, holdMs);
    const taken = this.healthy ? ((await this.#seatStore.take(callId, limits, holdMs)) ?? fitHere) : fitHere;
    if (!taken) undo();
    return taken;
  }

  override async status(callId: string): Promise<CallLookup> {
    if (this.tombstones.get(callId)) return super.status(callId);
    const shared = await this.#callStore.status(callId);
    if (shared && shared.state !== 'unknown') return shared;
    const own = await super.status(callId);
    return own.state === 'unknown' && !shared && this.healthy ? { ...own, lookUpFailed: true } : own;
  }

  override async liveCall(callId: string): Promise<LiveCallWithEvents | undefined> {
    if (this.tombstones.get(callId)) return undefined;
    const shared = await this.#callStore.read(callId);
    return shared === undefined ? super.liveCall(callId) : (shared ?? undefined);
  }

  override async claim(info: CallInfo): Promise<ClaimResult> {
    const claim = this.tombstones.get(info.id) ? undefined : await this.#claim(info);
    return claim && claim.state !== 'taken' ? claim : super.claim(info);
  }

  override async reclaim(call: OwnedCall): Promise<boolean> {
    if (!(await super.reclaim(call))) return false;
    await this.#callStore.revive(call);
    void this.#registry.addCalls([call.info], 'also');
    return this.#applyWriteResult(call, await this.#callStore.replace(call));
  }

  override async save(call: OwnedCall, routine = false): Promise<boolean> {
    const { id, tenant } = call.info;
    const tenantIsNew = tenant !== this.ownedCalls.get(id)?.info.tenant;
    if (!(await super.save(call))) return false;
    if (routine && !tenantIsNew) {
      // The save that is waiting writes the call's latest state.
      if (this.#batched.has(id)) return true;
      this.#batched.add(id);
      await this.#link.nextBatch(Math.min(SAVE_WAIT_MS.most, SAVE_WAIT_MS.perCall * this.ownedCalls.size));
      this.#batched.delete(id);
    }
    const latest = this.ownedCalls.get(id);
    if (latest?.epoch !== call.epoch) return this.tombstones.get(id)?.epoch === call.epoch;
    if (!tenantIsNew) return this.#applyWriteResult(latest, await this.#callStore.append(latest));
    // Redis has two copies of the call's details, which are otherwise written only once.
    void this.#registry.addCalls([latest.info], 'also');
    return this.#applyWriteResult(latest, await this.#callStore.replace(latest));
  }

  override async finish(call: OwnedCall, ending: Ending): Promise<boolean> {
    if (!(await super.finish(call, ending))) return false;
    const tombstone = { epoch: call.epoch, ending };
    const written = await this.#callStore.end(call.info.id, tombstone, tombstoneLifetimeMs(call, ending, this.timings));
    // Redis may still hold the call as live, so the tombstone must last until it can be written back.
    if (!written) this.tombstones.set(call.info.id, tombstone, this.timings.lateTombstoneMs);
    // An abandoned call's tombstone is kept only in Redis, where a worker that still has the call can remove it.
    if (written && (written.state === 'fenced' || this.#claimedAsAbandoned.has(call)))
      this.tombstones.delete(call.info.id);
    return this.#applyWriteResult(call, written);
  }

  override async liveCalls(): Promise<LiveCall[]> {
    return (await this.#registry.liveCalls()) ?? super.liveCalls();
  }

  override async claimAbandoned(): Promise<OwnedCall[]> {
    // After an outage every node looks dead until its next heartbeat, so nothing is claimed for a while.
    if (!this.healthy || this.#resync.connectedMs < this.timings.abandonedAfterMs) return [];
    const claimed = await this.#claimFromLease(
      this.abandonedCalls().map(({ info }) => info),
      this.#lease,
    );
    for (const lease of this.#lastHeartbeat?.dead ?? []) {
      const calls = (await this.#registry.callsOf(lease)) ?? [];
      claimed.push(...(await this.#claimFromLease(calls, lease)));
      await this.#registry.deregister(lease);
    }
    for (const call of claimed) this.#claimedAsAbandoned.add(call);
    return claimed;
  }

  override async close(): Promise<void> {
    await super.close();
    await this.#registry.deregister(this.#lease);
    this.#link.close();
  }

  protected override forget(callId: string): void {
    super.forget(callId);
    this.#callStore.forget(callId);
    void this.#registry.removeCall(this.#lease, callId);
  }

  protected override releaseSeats(callId: string): void {
    this.#seatStore.release(callId, this.seats.release(callId));
  }

  #spendInRedis(id: string, ttlMs: number): Promise<'OK' | null | undefined> {
    return this.#link.attempt((redis) => redis.set(keys.token(id), 1, 'PX', Math.max(1, Math.ceil(ttlMs)), 'NX'));
  }

  /** Resolves to undefined if Redis gave no answer, and to `taken` if `onlyFrom` no longer owns the call. */
  async #claim(info: CallInfo, onlyFrom?: string): Promise<ClaimResult | { readonly state: 'taken' } | undefined> {
    const claimed = await this.#callStore.claim(info, this.ownedCalls.get(info.id)?.epoch ?? 0, onlyFrom);
    if (claimed?.state !== 'owned') return claimed;
    const mine = this.ownedCalls.get(info.id);
    const localIsNewest = mine !== undefined && mine.epoch >= claimed.oldEpoch;
    const call = this.own(localIsNewest ? { ...mine, epoch: claimed.call.epoch } : claimed.call);
    if (localIsNewest) void this.#callStore.replace(call);
    void this.#registry.addCalls([call.info], 'also');
    if (claimed.previous) this.#evict(claimed.previous, call);
    const ownerSilentMs =
      claimed.previous && !onlyFrom ? await this.#registry.silenceOf(claimed.previous.lease) : undefined;
    return { state: 'owned', call, known: localIsNewest || claimed.oldEpoch > 0, ownerSilentMs };
  }

  async #claimFromLease(calls: readonly CallInfo[], lease: string): Promise<OwnedCall[]> {
    const adopted: OwnedCall[] = [];
    await inBatches(calls, async (info) => {
      const claim = await this.#claim(info, lease);
      // With no answer the call stays listed, so that the next sweep gives it its record.
      if (!claim) return;
      if (claim.state === 'owned') adopted.push(claim.call);
      else if (lease !== this.#lease) await this.#registry.removeCall(lease, info.id);
      else if (this.disownedAt.has(info.id)) this.forget(info.id);
    });
    return adopted;
  }

  /**
   * Evicts the call's previous owner, or forgets the call if the write was fenced. Returns false in the second case.
   */
  #applyWriteResult(call: OwnedCall, written: WriteResult | undefined): boolean {
    if (written?.state === 'written' && written.previous) this.#evict(written.previous, call);
    if (written?.state !== 'fenced') return true;
    if (this.isCurrent(call)) this.forget(call.info.id);
    return false;
  }

  #evict({ lease, node }: Owner, { info, epoch }: OwnedCall): void {
    void this.#registry.removeCall(lease, info.id);
    if (node !== this.nodeId) void this.send(node, { type: 'evict', callId: info.id, epoch });
  }

  #receive(command: NodeCommand | PeerMessage): void {
    if (command.type === 'evict') {
      // The call may have come back here since this was sent.
      if ((this.ownedCalls.get(command.callId)?.epoch ?? 0) > command.epoch) return;
      this.forget(command.callId);
    }
    this.deliver(command);
  }

  async #sendHeartbeat(): Promise<void> {
    const heartbeat = await this.#registry.heartbeat(this.#status);
    this.#heartbeatsRefusedSince =
      heartbeat || !this.healthy ? undefined : (this.#heartbeatsRefusedSince ?? Date.now());
    // Once its lease has expired this node is out of the cluster, even if other commands succeed.
    if (Date.now() - (this.#heartbeatsRefusedSince ?? Date.now()) > this.timings.leaseMs)
      this.#link.markDown("it refuses this node's heartbeat");
    if (!heartbeat) return;
    this.#lastHeartbeat = heartbeat;
    await this.#resync.onHeartbeat(heartbeat);
  }

  /** Writes back what Redis missed or lost, and learns which calls went to other nodes meanwhile. */
  async #writeAllBack(since: number): Promise<void> {
    const infos = [...this.ownedCalls.values()].map(({ info }) => info);
    await Promise.all([
      this.#registry.addCalls(infos, 'only'),
      ...this.seats.leases().map(({ name, callIds }) => this.#seatStore.restore(name, callIds)),
    ]);
    await inBatches(infos, ({ id }) => this.#writeBack(id));
    await inBatches(this.spentTokens.setSince(since), ({ key, ttlMs }) => this.#spendInRedis(key, ttlMs));
    await inBatches(this.tombstones.setSince(since).reverse(), async ({ key, value, ttlMs }) => {
      if ((await this.#callStore.end(key, value, ttlMs))?.state === 'fenced') this.tombstones.delete(key);
    });
  }

  async #writeBack(callId: string): Promise<void> {
    const call = this.ownedCalls.get(callId);
    const written = call && (await this.#callStore.replace(call));
    if (!call || !written) return;
    if (written.state === 'written') this.#applyWriteResult(call, written);
    // An equal epoch on another node also fences the write, but `#receive` acts only on an epoch that is not older.
    else if (this.isCurrent(call))
      this.#receive({ type: 'evict', callId, epoch: Math.max(written.epoch, call.epoch + 1) });
  }
}

/** Limits how many commands are in flight, so that each is answered within its deadline. */
export async function inBatches<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += BATCH)
    await Promise.all(items.slice(start, start + BATCH).map(work));
}
