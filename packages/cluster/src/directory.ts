import type { CallEvent, CallInfo, Ending } from '@trunkline/core';

export interface NodeStatus {
  readonly id: string;
  /** The URL at which a gateway reaches this node and no other, if the operator set one. */
  readonly url?: string | undefined;
  /** Whether the node uses PostgreSQL. A node of the first release does not say. */
  readonly sharedDatabase?: boolean | undefined;
  readonly draining: boolean;
  readonly calls: number;
  readonly freeSeats: number;
}

/** A limit on concurrent calls. Each call that counts towards the limit holds one seat. */
export interface SeatLimit {
  /** What is limited, such as `agent:default` or `provider:deepgram`. */
  readonly name: string;
  readonly max: number;
}

/** The state of a call that the owning node stores. */
export interface OwnedCall {
  readonly info: CallInfo;
  /** The fencing token. Each claim raises the epoch, and a write that carries an older epoch is refused. */
  readonly epoch: number;
  /** The serialised session, which this package never parses. Absent until the call's first checkpoint. */
  readonly checkpoint?: string | undefined;
  /** The same text as `head + tail`, if its head is long and seldom changes. A store then writes each head only once. */
  readonly checkpointParts?: { readonly head: string; readonly tail: string } | undefined;
  readonly events: readonly CallEvent[];
}

export interface LiveCall extends CallInfo {
  readonly node: string;
}

export interface LiveCallWithEvents extends LiveCall {
  readonly events: readonly CallEvent[];
}

export type CallLookup =
  | { readonly state: 'live'; readonly call: LiveCall }
  | { readonly state: 'ended'; readonly ending: Ending }
  /** `lookUpFailed` is set when Redis is up and may know the call, but this one command failed. */
  | { readonly state: 'unknown'; readonly lookUpFailed?: true };

export type ClaimResult =
  | {
      readonly state: 'owned';
      readonly call: OwnedCall;
      /** False when the directory had never heard of the call, or cannot be asked. */
      readonly known: boolean;
      /** If another dispatcher owned the call, the time since its last heartbeat. */
      readonly ownerSilentMs?: number | undefined;
    }
  | { readonly state: 'ended'; readonly ending: Ending };

export type NodeCommand =
  | { readonly type: 'hang_up'; readonly callId: string }
  /** Another node claimed the call at `epoch`. */
  | { readonly type: 'evict'; readonly callId: string; readonly epoch: number };

/** A node's question to another, or the answer with the same `id`. */
export type PeerMessage = { readonly id: string; readonly body?: unknown } & (
  | { readonly type: 'question'; readonly from: string; readonly name: string }
  | { readonly type: 'answer'; readonly error?: string }
);

/**
 * The state that the nodes of a cluster share: which nodes are alive, who owns each call, and the seats in use. No
 * method rejects or waits long. While Redis is down, or when one command fails, each method answers from this node's
 * memory, and Redis is brought up to date afterwards.
 */
export interface Directory {
  /** False while a configured Redis is down. */
  readonly healthy: boolean;

  /** Sends this node's heartbeat. Call this every second, since it renews the lease on the node's calls and seats. */
  announce(status: NodeStatus): void;
  /** The other live nodes, as of the last heartbeat. */
  peers(): readonly NodeStatus[];
  send(node: string, message: NodeCommand | PeerMessage): Promise<boolean>;
  onCommand(listener: (command: NodeCommand) => void): void;
  onPeerMessage(listener: (message: PeerMessage) => void): void;

  /** Marks a single-use token as used. Resolves to false if the token had been used already. */
  spendToken(id: string, ttlMs: number): Promise<boolean>;
  /**
   * Takes a seat under every limit, or under none. A call never holds two seats of one limit. The seats expire after
   * `holdMs`. Without `holdMs` they last until the call finishes, another node claims the call, or this node dies.
   */
  takeSeats(callId: string, limits: readonly SeatLimit[], holdMs?: number): Promise<boolean>;

  status(callId: string): Promise<CallLookup>;
  /** Makes this node the call's one owner, and sends `evict` to the previous one. */
  claim(info: CallInfo): Promise<ClaimResult>;
  /**
   * Takes back, at the same epoch, a call whose worker outlived this node's previous dispatcher. That works even if a
   * peer has since claimed the call as abandoned. Resolves to false if the call has a newer owner.
   */
  reclaim(call: OwnedCall): Promise<boolean>;
  /**
   * Stores the call's checkpoint and new events. Resolves to false if the call has a newer owner. A `routine` save may
   * wait a little, so that the saves of many calls share one write.
   */
  save(call: OwnedCall, routine?: boolean): Promise<boolean>;
  /** Leaves a tombstone and frees the call's seats. Resolves to false if the call has a newer owner. */
  finish(call: OwnedCall, ending: Ending): Promise<boolean>;
  /** Gives up a call that is expected to resume on another node, and frees its seats. */
  disown(callId: string): void;
  liveCalls(): Promise<LiveCall[]>;
  /** A live call on any node, as of its last checkpoint. */
  liveCall(callId: string): Promise<LiveCallWithEvents | undefined>;
  /** Claims calls whose node died and that no gateway brought back, so that each gets its record. */
  claimAbandoned(): Promise<OwnedCall[]>;

  /** Leaves the cluster. */
  close(): Promise<void>;
}
