import type { Directory, OwnedCall } from '@trunkline/cluster';
import type { CallInfo } from '@trunkline/core';
import type { Refusal, Reservation } from '@trunkline/gateways';
import { agentSeats } from '../generation.ts';
import { until } from '../until.ts';
import type { Fleet } from '../workers/fleet.ts';
import type { CallTable, Handover } from './call-table.ts';
import { MAX_WAIT_MS, StartPacer } from './start-pacer.ts';
import { tenantSeats } from './tenant-limits.ts';

/** How long a reserved seat waits for the call's connection, which may well reach another node. */
export const SEAT_HOLD_MS = 5000;
/** Heartbeats come every second. A node that has missed one was frozen, or has been dead for a while. */
const MISSED_AUDIO_MS = 1100;
const START_WAIT_MS = 3000;

export interface SeatRequest {
  readonly call: CallInfo;
  /** A `stream` carries a token from an earlier `webhook`. A `direct` call, such as a SIP call, had no webhook. */
  readonly via: 'webhook' | 'stream' | 'direct' | 'dial';
  /** The call is under way, or is the outbound leg of a warm transfer. */
  readonly begun: boolean;
  /** How many streams in a row the gateway has tried without success. */
  readonly attempt?: number;
  /** How long the call counts against its agent's and providers' limits if it never connects. */
  readonly holdMs?: number;
}

/** `peer` means that only another node has room. `limit` means the limit of an agent, a provider or a tenant. */
export type SeatDecision = 'here' | 'peer' | 'full' | 'draining' | 'limit';

/** A call that this node owns in the directory, but has not yet given to a worker. */
export interface CallClaim {
  readonly owned: OwnedCall;
  readonly begun: boolean;
  readonly handover: Handover;
}

/** Decides whether a call gets a seat. A node's seat is reserved synchronously, so no burst can exceed the cap. */
export class Admission {
  readonly pacer = new StartPacer();
  readonly #fleet: Fleet;
  readonly #calls: CallTable;
  readonly #directory: Directory;
  readonly #mayAdmit: () => boolean;
  readonly #withHistory: (call: OwnedCall) => OwnedCall;
  readonly #variantFor: (call: CallInfo) => string | undefined;
  readonly #reservations = new Map<string, NodeJS.Timeout>();
  /** The calls that will wait for the pacer if their limits allow. */
  #checkingLimits = 0;
  #started = false;
  #draining = false;

  constructor(
    fleet: Fleet,
    calls: CallTable,
    directory: Directory,
    mayAdmit = () => true,
    withHistory = (call: OwnedCall) => call,
    variantFor = (_call: CallInfo): string | undefined => undefined,
  ) {
    this.#fleet = fleet;
    this.#calls = calls;
    this.#directory = directory;
    this.#mayAdmit = mayAdmit;
    this.#withHistory = withHistory;
    this.#variantFor = variantFor;
  }

  get open(): boolean {
    return this.#started && !this.#draining;
  }

  get draining(): boolean {
    return this.#draining;
  }

  /** Why this node could not serve a new call, or undefined if it could. A full node still counts as ready. */
  get unreadyReason(): string | undefined {
    if (!this.open) return this.#draining ? 'draining' : 'starting';
    if (this.#fleet.inState('ready').length > 0) return undefined;
    return this.#fleet.outage ? 'no worker can be started' : 'no worker is running';
  }

  get totalSeats(): number {
    return this.#fleet.generation.workers * this.#fleet.callsPerWorker;
  }

  get freeSeats(): number {
    if (!this.open || !this.#mayAdmit()) return 0;
    let room = 0;
    for (const worker of this.#fleet.all()) {
      if (worker.state !== 'ready' || worker.overloaded) continue;
      room += Math.max(0, this.#fleet.callsPerWorker - worker.callIds.size);
    }
    return Math.max(0, Math.min(room, this.totalSeats - this.#seatedCalls) - this.#reservations.size);
  }

  /** Whether the node has no calls and expects none. */
  get idle(): boolean {
    return this.#calls.size === 0 && this.#reservations.size === 0;
  }

  start(): void {
    this.#started = true;
  }

  drain(): void {
    this.#draining = true;
  }

  /** Lets a call that arrives just before the first workers are up wait for them. */
  untilStarted(): Promise<void> {
    return until(() => this.#started, START_WAIT_MS);
  }

  /** Every call passes through here, however it arrives. With `here`, a seat is reserved until `claim` or a timeout. */
  async admit({ call, via, begun, attempt = 0, holdMs = SEAT_HOLD_MS }: SeatRequest): Promise<SeatDecision> {
    const peerHasRoom = this.#peerHasRoom;
    // A call under way exceeds the cap, and delays a drain, unless its gateway can be sent to a node that has room.
    const canTryPeer = via !== 'dial' && peerHasRoom && (this.#draining || attempt === 0);
    const mustStay = begun && via !== 'webhook' && !canTryPeer;
    const reserved = this.#reservations.has(call.id);
    // A caller who is still hearing it ring can wait a little. The dialler paces its own calls.
    const paced = this.#fleet.generation.measuresCap && !begun && !reserved && (via === 'webhook' || via === 'direct');
    const here = mustStay || reserved || (paced ? this.#mayRing : this.freeSeats > 0);
    if (here) this.reserve(call.id);
    else if (!peerHasRoom) return this.#draining ? 'draining' : 'full';
    // A webhook's answer can name the other node, so the cluster's limits apply to that call too.
    else if (via !== 'webhook') return 'peer';
    // `claim` checks a stream's limits, once its token has proved unused.
    const checksLimits = via === 'dial' || (via !== 'stream' && !begun);
    // A call that is over a limit must not take another's turn to start.
    const waits = Number(here && paced);
    this.#checkingLimits += waits;
    const allowed =
      !checksLimits ||
      (await this.#takeClusterSeats(call, holdMs + waits * MAX_WAIT_MS).finally(() => (this.#checkingLimits -= waits)));
    if (!allowed) {
      this.release(call.id);
      return 'limit';
    }
    if (!here) return 'peer';
    return paced ? this.#afterWait(call.id) : 'here';
  }

  /** During the wait a drain may begin, or the calls ahead of this one may prove dearer than expected. */
  async #afterWait(callId: string): Promise<SeatDecision> {
    await this.pacer.wait();
    if (!this.#draining && this.#seatedCalls < this.totalSeats) {
      this.reserve(callId);
      return 'here';
    }
    this.release(callId);
    if (this.#peerHasRoom) return 'peer';
    return this.#draining ? 'draining' : 'full';
  }

  /** Makes this node the owner of an admitted call, and spends the call's single-use token if it has one. */
  async claim(
    { call, begun }: Pick<Reservation, 'call' | 'begun'>,
    token?: { readonly tokenId: string; readonly validForMs: number },
  ): Promise<CallClaim | Refusal> {
    try {
      if (token && !(await this.#directory.spendToken(token.tokenId, token.validForMs))) return 'unauthorised';
      if (!(await this.#takeClusterSeats(call)) && !begun) return 'busy';
      const claimed = await this.#directory.claim(call);
      if (claimed.state === 'ended') {
        this.#directory.disown(call.id);
        return 'unauthorised';
      }
      const { known } = claimed;
      const owned = known ? claimed.call : this.#withHistory(claimed.call);
      // The journal may lack a tool that has just run, so its checkpoint serves only to end the call properly.
      const checkpointLost = !known && (begun || owned.checkpoint !== undefined);
      // A call that has moved here may have a tenant that its token does not name.
      if (owned.info.tenant !== call.tenant) await this.#takeClusterSeats(owned.info);
      const missedAudio = (claimed.ownerSilentMs ?? 0) > MISSED_AUDIO_MS;
      return { owned, begun, handover: { cause: known ? 'reconnect' : undefined, checkpointLost, missedAudio } };
    } finally {
      // The reservation must last until a worker has the call, or the seat would look free for a moment.
      setImmediate(() => this.release(call.id));
    }
  }

  /** Starts or renews a reservation, whatever the cap. */
  reserve(callId: string): void {
    this.release(callId);
    const expiry = setTimeout(() => this.release(callId), SEAT_HOLD_MS);
    this.#reservations.set(callId, expiry);
  }

  release(callId: string): void {
    clearTimeout(this.#reservations.get(callId));
    this.#reservations.delete(callId);
  }

  /** A seat stays free for each caller who waits, so that a cap which falls meanwhile seldom refuses one after the wait. */
  get #mayRing(): boolean {
    return this.freeSeats > this.pacer.waiting && !this.pacer.isFull(this.#checkingLimits);
  }

  get #peerHasRoom(): boolean {
    return this.#directory.peers().some((peer) => peer.freeSeats > 0);
  }

  get #seatedCalls(): number {
    return this.#fleet.all().reduce((sum, { callIds }) => sum + callIds.size, 0);
  }

  #takeClusterSeats(call: CallInfo, holdMs?: number): Promise<boolean> {
    const { id, agent, tenant } = call;
    const { generation } = this.#fleet;
    const seats = [...agentSeats(generation, agent, this.#variantFor(call)), ...tenantSeats(generation, tenant)];
    return this.#directory.takeSeats(id, seats, holdMs);
  }
}
