import type { CallEvent, CallInfo, Ending } from '@trunkline/core';

export interface NodeStatus {
  readonly id: string;
  /** Where a gateway reaches this very node, if the operator said. */
  readonly url?: string | undefined;
  readonly draining: boolean;
  readonly calls: number;
  readonly freeSeats: number;
}

export interface SeatLimit {
  /** Such as `agent:default` or `provider:deepgram`. */
  readonly name: string;
  readonly max: number;
}

/** A call as its owner holds it. */
export interface OwnedCall {
  readonly info: CallInfo;
  /** The fencing token. Each claim raises it, and writes that carry an older one are refused. */
  readonly epoch: number;
  /** Opaque here. Absent until the call's first checkpoint. */
  readonly checkpoint?: string | undefined;
  readonly events: readonly CallEvent[];
}

export interface LiveCall extends CallInfo {
  readonly node: string;
}

export interface CallSoFar extends LiveCall {
  readonly events: readonly CallEvent[];
}

export type CallLookup =
  | { readonly state: 'live'; readonly call: LiveCall }
  | { readonly state: 'ended'; readonly ending: Ending }
  /** `lookUpFailed` if Redis is there, and may know the call, but this one command failed. */
  | { readonly state: 'unknown'; readonly lookUpFailed?: true };

export type ClaimResult =
  /** `known` is false when the directory had never heard of the call, or cannot be asked. */
  | { readonly state: 'owned'; readonly call: OwnedCall; readonly known: boolean }
  | { readonly state: 'ended'; readonly ending: Ending };

export type NodeCommand =
  | { readonly type: 'hang_up'; readonly callId: string }
  | { readonly type: 'say'; readonly callId: string; readonly text: string }
  /** Another node claimed the call at `epoch`. */
  | { readonly type: 'evict'; readonly callId: string; readonly epoch: number };

/**
 * What the nodes of a cluster share. No method rejects or waits long: while Redis is away each
 * answers from what this node knows, and Redis is brought up to date when it returns. The same holds
 * for one command that fails.
 */
export interface Directory {
  /** False while a configured Redis is away. */
  readonly healthy: boolean;

  /** Call every second: it keeps this node, its calls and its seats alive. */
  announce(status: NodeStatus): void;
  /** The other live nodes, as of the last announcement. */
  peers(): readonly NodeStatus[];
  send(node: string, command: NodeCommand): Promise<boolean>;
  onCommand(listener: (command: NodeCommand) => void): void;

  /** True only the first time. */
  spendToken(id: string, ttlMs: number): Promise<boolean>;
  /**
   * Takes all the seats or none; a call never holds two of one kind. They last `holdMs`, or
   * without it until the call finishes, is claimed elsewhere or this node dies.
   */
  takeSeats(callId: string, limits: readonly SeatLimit[], holdMs?: number): Promise<boolean>;

  status(callId: string): Promise<CallLookup>;
  /** Makes this node the call's one owner, and sends `evict` to the previous one. */
  claim(info: CallInfo): Promise<ClaimResult>;
  /** Takes up, at its present epoch, a call that outlived this node's last dispatcher, even if presumed lost. False if fenced. */
  reclaim(call: OwnedCall): Promise<boolean>;
  /** Stores the call's checkpoint, and those of its events that are new. False if fenced. */
  save(call: OwnedCall): Promise<boolean>;
  /** Leaves a tombstone and frees the call's seats. False if fenced. */
  finish(call: OwnedCall, ending: Ending): Promise<boolean>;
  /** Forgets a call that goes on, or has gone on, at another node. */
  disown(callId: string): void;
  liveCalls(): Promise<LiveCall[]>;
  /** A live call on any node, as of its last checkpoint. */
  liveCall(callId: string): Promise<CallSoFar | undefined>;
  /** Claims calls whose node died and that no gateway brought back, so that each gets its record. */
  claimAbandoned(): Promise<OwnedCall[]>;

  /** The providers that an operator has switched off, as of the last announcement. */
  disabledProviders(): readonly string[];
  setProviderDisabled(name: string, disabled: boolean): Promise<void>;

  /** Leaves the cluster. */
  close(): Promise<void>;
}
