import type { CallInfo, Ending } from '@trunkline/core';
import type {
  CallLookup,
  ClaimResult,
  Directory,
  LiveCall,
  LiveCallWithEvents,
  NodeCommand,
  NodeStatus,
  OwnedCall,
  PeerMessage,
  SeatLimit,
} from '../directory.ts';
import { type Timings, tombstoneLifetimeMs } from '../timings.ts';
import { ExpiringMap } from './expiring-map.ts';
import { LocalSeatStore } from './seat-store.ts';

/** What remains of an ended call, so that a late reconnection cannot resume the call. */
export interface Tombstone {
  readonly epoch: number;
  readonly ending: Ending;
}

/**
 * The directory of a single node, in memory. Every method has made its change by the time it returns its promise.
 * `SharedDirectory` extends this class, and writes the protected state to Redis again after an outage.
 */
export class LocalDirectory implements Directory {
  protected readonly nodeId: string;
  protected readonly timings: Timings;
  protected readonly ownedCalls = new Map<string, OwnedCall>();
  /** When each call was disowned. A disowned call stays in `ownedCalls` until a node claims the call. */
  protected readonly disownedAt = new Map<string, number>();
  protected readonly tombstones = new ExpiringMap<Tombstone>();
  protected readonly spentTokens = new ExpiringMap<true>();
  protected readonly seats = new LocalSeatStore();
  #peerListener: ((message: PeerMessage) => void) | undefined;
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
    this.spentTokens.sweep();
    this.seats.sweep();
  }

  peers(): readonly NodeStatus[] {
    return [];
  }

  async send(node: string, command: NodeCommand | PeerMessage): Promise<boolean> {
    if (node === this.nodeId) this.deliver(command);
    return node === this.nodeId;
  }

  onCommand(listener: (command: NodeCommand) => void): void {
    this.#listeners.push(listener);
  }

  onPeerMessage(listener: (message: PeerMessage) => void): void {
    this.#peerListener = listener;
  }

  async spendToken(id: string, ttlMs: number): Promise<boolean> {
    if (this.spentTokens.get(id)) return false;
    this.spentTokens.set(id, true, ttlMs);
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
    const call = this.ownedCalls.get(callId);
    return call ? { state: 'live', call: { ...call.info, node: this.nodeId } } : { state: 'unknown' };
  }

  async liveCall(callId: string): Promise<LiveCallWithEvents | undefined> {
    const call = this.ownedCalls.get(callId);
    return call && { ...call.info, node: this.nodeId, events: call.events };
  }

  async claim(info: CallInfo): Promise<ClaimResult> {
    const tombstone = this.tombstones.get(info.id);
    if (tombstone) return { state: 'ended', ending: tombstone.ending };
    const before = this.ownedCalls.get(info.id);
    const call = this.own(before ? { ...before, epoch: before.epoch + 1 } : { info, epoch: 1, events: [] });
    return { state: 'owned', call, known: before !== undefined };
  }

  async reclaim(call: OwnedCall): Promise<boolean> {
    const { id } = call.info;
    if (this.tombstones.get(id) || (this.ownedCalls.get(id)?.epoch ?? 0) > call.epoch) return false;
    this.own(call);
    return true;
  }

  async save(call: OwnedCall): Promise<boolean> {
    if (!this.isCurrent(call)) return false;
    this.ownedCalls.set(call.info.id, { ...call });
    return true;
  }

  async finish(call: OwnedCall, ending: Ending): Promise<boolean> {
    if (!this.isCurrent(call)) return false;
    this.forget(call.info.id);
    this.tombstones.set(call.info.id, { epoch: call.epoch, ending }, tombstoneLifetimeMs(call, ending, this.timings));
    return true;
  }

  disown(callId: string): void {
    this.releaseSeats(callId);
    if (this.ownedCalls.has(callId)) this.disownedAt.set(callId, Date.now());
  }

  async liveCalls(): Promise<LiveCall[]> {
    return [...this.ownedCalls.values()].map(({ info }) => ({ ...info, node: this.nodeId }));
  }

  async claimAbandoned(): Promise<OwnedCall[]> {
    return this.abandonedCalls().map((call) => this.own({ ...call, epoch: call.epoch + 1 }));
  }

  async close(): Promise<void> {
    this.#listeners.length = 0;
  }

  protected deliver(command: NodeCommand | PeerMessage): void {
    if (command.type === 'question' || command.type === 'answer') this.#peerListener?.(command);
    else for (const listener of this.#listeners) listener(command);
  }

  /** Stores a copy of the call, since the caller may change its own object. */
  protected own(call: OwnedCall): OwnedCall {
    this.ownedCalls.set(call.info.id, { ...call });
    this.disownedAt.delete(call.info.id);
    return call;
  }

  protected isCurrent(call: OwnedCall): boolean {
    return this.ownedCalls.get(call.info.id)?.epoch === call.epoch;
  }

  protected forget(callId: string): void {
    this.ownedCalls.delete(callId);
    this.disownedAt.delete(callId);
    this.releaseSeats(callId);
  }

  protected releaseSeats(callId: string): void {
    this.seats.release(callId);
  }

  /** The disowned calls that no node has claimed in time. */
  protected abandonedCalls(): OwnedCall[] {
    const cutoff = Date.now() - this.timings.abandonedAfterMs;
    return [...this.disownedAt].flatMap(([callId, at]) => (at <= cutoff && this.ownedCalls.get(callId)) || []);
  }
}
