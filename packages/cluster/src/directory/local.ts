import type { CallInfo, Ending } from '@trunkline/core';
import type {
  CallLookup,
  CallSoFar,
  ClaimResult,
  Directory,
  LiveCall,
  NodeCommand,
  NodeStatus,
  OwnedCall,
  SeatLimit,
} from '../directory.ts';
import { ExpiringMap } from './expiring-map.ts';
import { Seats } from './seats.ts';
import type { Timings } from './timings.ts';

export interface Tombstone {
  readonly epoch: number;
  readonly ending: Ending;
}

/** The later of two settings of one switch wins. */
export interface ProviderSwitch {
  readonly disabled: boolean;
  readonly setAt: number;
}

/** What one node knows by itself. Every method has done its work by the time it returns its promise. */
export class LocalDirectory implements Directory {
  protected readonly nodeId: string;
  protected readonly timings: Timings;
  protected readonly calls = new Map<string, OwnedCall>();
  /** When each call was let go. It stays in `calls` until someone claims it. */
  protected readonly disowned = new Map<string, number>();
  protected readonly tombstones = new ExpiringMap<Tombstone>();
  protected readonly tokens = new ExpiringMap<true>();
  protected readonly seats = new Seats();
  protected readonly switches = new Map<string, ProviderSwitch>();
  readonly #listeners: ((command: NodeCommand) => void)[] = [];

  constructor(nodeId: string, timings: Timings) {
    this.nodeId = nodeId;
    this.timings = timings;
  }

  get healthy(): boolean {
    return true;
  }

  announce(_status: NodeStatus): void {
    this.tombstones.sweep();
    this.tokens.sweep();
    this.seats.sweep();
  }

  peers(): readonly NodeStatus[] {
    return [];
  }

  async send(node: string, command: NodeCommand): Promise<boolean> {
    if (node === this.nodeId) this.deliver(command);
    return node === this.nodeId;
  }

  onCommand(listener: (command: NodeCommand) => void): void {
    this.#listeners.push(listener);
  }

  async spendToken(id: string, ttlMs: number): Promise<boolean> {
    if (this.tokens.get(id)) return false;
    this.tokens.set(id, true, ttlMs);
    return true;
  }

  async takeSeats(callId: string, limits: readonly SeatLimit[], holdMs?: number): Promise<boolean> {
    const fit = this.seats.fit(callId, limits);
    if (fit) this.seats.grant(callId, limits, holdMs);
    return fit;
  }

  async status(callId: string): Promise<CallLookup> {
    const tombstone = this.tombstones.get(callId);
    if (tombstone) return { state: 'ended', ending: tombstone.ending };
    const call = this.calls.get(callId);
    return call ? { state: 'live', call: { ...call.info, node: this.nodeId } } : { state: 'unknown' };
  }

  async liveCall(callId: string): Promise<CallSoFar | undefined> {
    const call = this.calls.get(callId);
    return call && { ...call.info, node: this.nodeId, events: call.events };
  }

  async claim(info: CallInfo): Promise<ClaimResult> {
    const tombstone = this.tombstones.get(info.id);
    if (tombstone) return { state: 'ended', ending: tombstone.ending };
    const before = this.calls.get(info.id);
    const call = this.own(before ? { ...before, epoch: before.epoch + 1 } : { info, epoch: 1, events: [] });
    return { state: 'owned', call, known: before !== undefined };
  }

  async reclaim(call: OwnedCall): Promise<boolean> {
    const { id } = call.info;
    if (this.tombstones.get(id) || (this.calls.get(id)?.epoch ?? 0) > call.epoch) return false;
    this.own(call);
    return true;
  }

  async save(call: OwnedCall): Promise<boolean> {
    if (!this.holds(call)) return false;
    this.calls.set(call.info.id, { ...call });
    return true;
  }

  async finish(call: OwnedCall, ending: Ending): Promise<boolean> {
    if (!this.holds(call)) return false;
    this.forget(call.info.id);
    this.tombstones.set(call.info.id, { epoch: call.epoch, ending }, this.timings.tombstoneMs);
    return true;
  }

  disown(callId: string): void {
    this.releaseSeats(callId);
    if (this.calls.has(callId)) this.disowned.set(callId, Date.now());
  }

  async liveCalls(): Promise<LiveCall[]> {
    return [...this.calls.values()].map(({ info }) => ({ ...info, node: this.nodeId }));
  }

  async claimAbandoned(): Promise<OwnedCall[]> {
    return this.overdue().map((call) => this.own({ ...call, epoch: call.epoch + 1 }));
  }

  disabledProviders(): readonly string[] {
    return [...this.switches].filter(([, { disabled }]) => disabled).map(([name]) => name);
  }

  async setProviderDisabled(name: string, disabled: boolean): Promise<void> {
    this.switches.set(name, { disabled, setAt: Math.max(Date.now(), (this.switches.get(name)?.setAt ?? 0) + 1) });
  }

  async close(): Promise<void> {
    this.#listeners.length = 0;
  }

  protected deliver(command: NodeCommand): void {
    for (const listener of this.#listeners) listener(command);
  }

  /** Keeps a copy, since the owner may change its object. */
  protected own(call: OwnedCall): OwnedCall {
    this.calls.set(call.info.id, { ...call });
    this.disowned.delete(call.info.id);
    return call;
  }

  protected holds(call: OwnedCall): boolean {
    return this.calls.get(call.info.id)?.epoch === call.epoch;
  }

  protected forget(callId: string): void {
    this.calls.delete(callId);
    this.disowned.delete(callId);
    this.releaseSeats(callId);
  }

  protected releaseSeats(callId: string): void {
    this.seats.release(callId);
  }

  /** The calls that were let go, and that nobody has come for. */
  protected overdue(): OwnedCall[] {
    const cutoff = Date.now() - this.timings.abandonedAfterMs;
    return [...this.disowned].flatMap(([callId, at]) => (at <= cutoff && this.calls.get(callId)) || []);
  }
}
