import { randomInt } from 'node:crypto';
import type { CallInfo, Ending } from '@trunkline/core';
import type {
  CallLookup,
  CallSoFar,
  ClaimResult,
  LiveCall,
  NodeCommand,
  NodeStatus,
  OwnedCall,
  SeatLimit,
} from '../directory.ts';
import { inBatches } from '../redis/batches.ts';
import { keys } from '../redis/keys.ts';
import type { RedisLink } from '../redis/link.ts';
import { type Owner, RedisCallStore, type Written } from './call-table.ts';
import { CatchUp } from './catch-up.ts';
import { LocalDirectory } from './local.ts';
import { type Beat, Registry } from './registry.ts';
import { SeatTable } from './seat-table.ts';
import type { Timings } from './timings.ts';

/** This node's own knowledge, copied to Redis, and overruled by Redis whenever Redis answers. */
export class SharedDirectory extends LocalDirectory {
  readonly #lease = String(randomInt(1, 2 ** 47));
  readonly #link: RedisLink;
  readonly #callTable: RedisCallStore;
  readonly #seatTable: SeatTable;
  readonly #registry: Registry;
  readonly #catchUp: CatchUp;
  /** Calls that this node is ending on the guess that they are lost. */
  readonly #presumedLost = new WeakSet<OwnedCall>();
  #status: NodeStatus | undefined;
  #beat: Beat | undefined;
  #beatsRefusedSince: number | undefined;

  constructor(nodeId: string, timings: Timings, link: RedisLink) {
    super(nodeId, timings);
    const me = { lease: this.#lease, node: nodeId };
    this.#link = link;
    this.#callTable = new RedisCallStore(link, me);
    this.#seatTable = new SeatTable(link, this.#lease, timings.leaseMs);
    this.#registry = new Registry(link, me, timings);
    this.#catchUp = new CatchUp(link, timings.leaseMs, (since) => this.#writeAllBack(since));
  }

  async join(): Promise<void> {
    this.#link.on('connected', () => void this.#sendBeat());
    await this.#link.subscribe(keys.commands(this.nodeId), (message) => this.#receive(JSON.parse(message)));
    await this.#sendBeat();
  }

  override get healthy(): boolean {
    return this.#link.healthy;
  }

  override announce(status: NodeStatus): void {
    super.announce(status);
    this.#status = status;
    void this.#sendBeat();
  }

  override peers(): readonly NodeStatus[] {
    // Without Redis no call can resume on a peer, so none counts.
    return (this.healthy && this.#beat?.peers) || [];
  }

  override async send(node: string, command: NodeCommand): Promise<boolean> {
    if (node === this.nodeId) return super.send(node, command);
    const receivers = await this.#link.attempt((redis) => redis.publish(keys.commands(node), JSON.stringify(command)));
    // Redis Cluster counts only the subscribers of the server that was asked.
    return Boolean(receivers) || (this.#link.redis.isCluster && this.peers().some(({ id }) => id === node));
  }

  override async spendToken(id: string, ttlMs: number): Promise<boolean> {
    return (await super.spendToken(id, ttlMs)) && (await this.#spend(id, ttlMs)) !== null;
  }

  override async takeSeats(callId: string, limits: readonly SeatLimit[], holdMs?: number): Promise<boolean> {
    if (limits.length === 0) return true;
    const fitHere = this.seats.fit(callId, limits);
    // Granted before Redis answers, so that a call which ends meanwhile gives its seats back.
    const undo = this.seats.grant(callId, limits, holdMs);
    const taken = this.healthy ? ((await this.#seatTable.take(callId, limits, holdMs)) ?? fitHere) : fitHere;
    if (!taken) undo();
    return taken;
  }

  override async status(callId: string): Promise<CallLookup> {
    if (this.tombstones.get(callId)) return super.status(callId);
    const shared = await this.#callTable.status(callId);
    if (shared && shared.state !== 'unknown') return shared;
    const own = await super.status(callId);
    return own.state === 'unknown' && !shared && this.healthy ? { ...own, lookUpFailed: true } : own;
  }

  override async liveCall(callId: string): Promise<CallSoFar | undefined> {
    if (this.tombstones.get(callId)) return undefined;
    const shared = await this.#callTable.read(callId);
    return shared === undefined ? super.liveCall(callId) : (shared ?? undefined);
  }

  override async claim(info: CallInfo): Promise<ClaimResult> {
    const claim = this.tombstones.get(info.id) ? undefined : await this.#claim(info);
    return claim && claim.state !== 'taken' ? claim : super.claim(info);
  }

  override async reclaim(call: OwnedCall): Promise<boolean> {
    if (!(await super.reclaim(call))) return false;
    await this.#callTable.revive(call);
    void this.#registry.list([call.info], 'also');
    return this.#settle(call, await this.#callTable.replace(call));
  }

  override async save(call: OwnedCall): Promise<boolean> {
    if (!(await super.save(call))) return false;
    await this.#link.nextBatch();
    const { id } = call.info;
    const latest = this.calls.get(id);
    if (latest?.epoch !== call.epoch) return this.tombstones.get(id)?.epoch === call.epoch;
    return this.#settle(latest, await this.#callTable.append(latest));
  }

  override async finish(call: OwnedCall, ending: Ending): Promise<boolean> {
    if (!(await super.finish(call, ending))) return false;
    const written = await this.#callTable.end(call.info.id, { epoch: call.epoch, ending }, this.timings.tombstoneMs);
    // A guess is left to Redis alone, where the call's worker can overturn it.
    if (written && (written.state === 'fenced' || this.#presumedLost.has(call))) this.tombstones.delete(call.info.id);
    return this.#settle(call, written);
  }

  override async liveCalls(): Promise<LiveCall[]> {
    return (await this.#registry.liveCalls()) ?? super.liveCalls();
  }

  override async claimAbandoned(): Promise<OwnedCall[]> {
    // After an outage every node looks dead, until it has had the time to come back.
    if (!this.healthy || this.#catchUp.inTouchMs < this.timings.abandonedAfterMs) return [];
    const claimed = await this.#adopt(
      this.overdue().map(({ info }) => info),
      this.#lease,
    );
    for (const lease of this.#beat?.dead ?? []) {
      const calls = (await this.#registry.callsOf(lease)) ?? [];
      claimed.push(...(await this.#adopt(calls, lease)));
      await this.#registry.retire(lease);
    }
    for (const call of claimed) this.#presumedLost.add(call);
    return claimed;
  }

  override async setProviderDisabled(name: string, disabled: boolean): Promise<void> {
    await super.setProviderDisabled(name, disabled);
    if (this.healthy) await this.#sendBeat();
  }

  override async close(): Promise<void> {
    await super.close();
    await this.#registry.retire(this.#lease);
    this.#link.close();
  }

  protected override forget(callId: string): void {
    super.forget(callId);
    this.#callTable.forget(callId);
    void this.#registry.unlist(this.#lease, callId);
  }

  protected override releaseSeats(callId: string): void {
    this.#seatTable.release(callId, this.seats.release(callId));
  }

  #spend(id: string, ttlMs: number): Promise<'OK' | null | undefined> {
    return this.#link.attempt((redis) => redis.set(keys.token(id), 1, 'PX', Math.max(1, Math.ceil(ttlMs)), 'NX'));
  }

  /** Resolves to undefined if Redis gave no answer, and to `taken` if `onlyFrom` no longer owns the call. */
  async #claim(info: CallInfo, onlyFrom?: string): Promise<ClaimResult | { readonly state: 'taken' } | undefined> {
    const claimed = await this.#callTable.claim(info, this.calls.get(info.id)?.epoch ?? 0, onlyFrom);
    if (claimed?.state !== 'owned') return claimed;
    const mine = this.calls.get(info.id);
    const mineIsNewest = mine !== undefined && mine.epoch >= claimed.oldEpoch;
    const call = this.own(mineIsNewest ? { ...mine, epoch: claimed.call.epoch } : claimed.call);
    if (mineIsNewest) void this.#callTable.replace(call);
    void this.#registry.list([call.info], 'also');
    if (claimed.previous) this.#evict(claimed.previous, call);
    return { state: 'owned', call, known: mineIsNewest || claimed.oldEpoch > 0 };
  }

  async #adopt(calls: readonly CallInfo[], lease: string): Promise<OwnedCall[]> {
    const adopted: OwnedCall[] = [];
    await inBatches(calls, async (info) => {
      const claim = await this.#claim(info, lease);
      // With no answer the call stays listed, so that the next sweep gives it its record.
      if (!claim) return;
      if (claim.state === 'owned') adopted.push(claim.call);
      else if (lease !== this.#lease) await this.#registry.unlist(lease, info.id);
      else if (this.disowned.has(info.id)) this.forget(info.id);
    });
    return adopted;
  }

  /** Acts on Redis's answer to a write. False if the call has another owner. */
  #settle(call: OwnedCall, written: Written | undefined): boolean {
    if (written?.state === 'written' && written.previous) this.#evict(written.previous, call);
    if (written?.state !== 'fenced') return true;
    if (this.holds(call)) this.forget(call.info.id);
    return false;
  }

  #evict({ lease, node }: Owner, { info, epoch }: OwnedCall): void {
    void this.#registry.unlist(lease, info.id);
    if (node !== this.nodeId) void this.send(node, { type: 'evict', callId: info.id, epoch });
  }

  #receive(command: NodeCommand): void {
    if (command.type === 'evict') {
      // The call may have come back here since this was sent.
      if ((this.calls.get(command.callId)?.epoch ?? 0) > command.epoch) return;
      this.forget(command.callId);
    }
    this.deliver(command);
  }

  async #sendBeat(): Promise<void> {
    const beat = await this.#registry.beat(this.#status, this.switches);
    this.#beatsRefusedSince = beat || !this.healthy ? undefined : (this.#beatsRefusedSince ?? Date.now());
    // Once its lease has lapsed this node is out of the cluster, whatever other commands do.
    if (Date.now() - (this.#beatsRefusedSince ?? Date.now()) > this.timings.leaseMs)
      this.#link.lose("it refuses this node's heartbeat");
    if (!beat) return;
    this.#beat = beat;
    for (const [name, theirs] of beat.switches) {
      if (theirs.setAt >= (this.switches.get(name)?.setAt ?? 0)) this.switches.set(name, theirs);
    }
    await this.#catchUp.after(beat);
  }

  /** Writes back what Redis missed or lost, and learns which calls went to other nodes meanwhile. */
  async #writeAllBack(since: number): Promise<void> {
    const infos = [...this.calls.values()].map(({ info }) => info);
    await Promise.all([
      this.#registry.list(infos, 'only'),
      ...this.seats.leases().map(({ name, callIds }) => this.#seatTable.restore(name, callIds)),
    ]);
    await inBatches(infos, ({ id }) => this.#writeBack(id));
    await inBatches(this.tokens.setSince(since), ({ key, ttlMs }) => this.#spend(key, ttlMs));
    await inBatches(this.tombstones.setSince(since).reverse(), async ({ key, value, ttlMs }) => {
      if ((await this.#callTable.end(key, value, ttlMs))?.state === 'fenced') this.tombstones.delete(key);
    });
  }

  async #writeBack(callId: string): Promise<void> {
    const call = this.calls.get(callId);
    const written = call && (await this.#callTable.replace(call));
    if (!call || !written) return;
    if (written.state === 'written') this.#settle(call, written);
    // An equal epoch at another node fences too, but only a higher one reads as an eviction.
    else if (this.holds(call)) this.#receive({ type: 'evict', callId, epoch: Math.max(written.epoch, call.epoch + 1) });
  }
}
