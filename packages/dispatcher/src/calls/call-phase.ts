import type { EndReason } from '@trunkline/core';
import type { WorkerProcess } from '../workers/worker-process.ts';

const WORKER_WAIT_MS = 15_000;
const ADOPTION_TIMEOUT_MS = 10_000;
/** This is longer than any link tries a transfer. */
const TRANSFER_WAIT_MS = 90_000;

export type CallPhase =
  /** No worker has the call. `Placement` assigns one as soon as one is available. */
  | { readonly name: 'waiting' }
  /** The socket has been sent to the worker, which has not yet confirmed that it arrived. */
  | { readonly name: 'adopting'; readonly worker: WorkerProcess }
  | { readonly name: 'live'; readonly worker: WorkerProcess }
  /** The worker has been asked to suspend the call at a quiet moment, so that the call can move. */
  | { readonly name: 'releasing'; readonly worker: WorkerProcess; readonly leavingNode: boolean }
  /** The call failed on new code, and waits for the previous generation to start. After a crash it has no worker. */
  | { readonly name: 'falling_back'; readonly worker: WorkerProcess | undefined }
  /** The connection is closed, and the gateway has `graceMs` to reconnect to this node or another. */
  | { readonly name: 'disconnected'; readonly graceMs: number; readonly leavingNode: boolean }
  /** No worker can be started, so the call's link is transferring the caller to the overflow number. */
  | { readonly name: 'transferring' }
  /** The call's record is being written. The worker keeps the call's events until the record exists. */
  | { readonly name: 'ending'; readonly worker: WorkerProcess | undefined }
  | { readonly name: 'closed' };

export type PhaseEvent =
  | { readonly type: 'assign' | 'reattach'; readonly worker: WorkerProcess }
  | { readonly type: 'release'; readonly leavingNode: boolean }
  | { readonly type: 'disconnect'; readonly graceMs: number }
  | { readonly type: 'adopted' | 'unassign' | 'cancel_release' | 'fall_back' | 'transfer' | 'end' | 'close' };

export const workerOf = (phase: CallPhase) => ('worker' in phase ? phase.worker : undefined);
export const isLeavingNode = (phase: CallPhase) => 'leavingNode' in phase && phase.leavingNode;
export const isOver = ({ name }: CallPhase) => name === 'ending' || name === 'closed';

/** Returns the next phase, or undefined if the event does not apply, as when a timer or a report comes late. */
export function transition(phase: CallPhase, event: PhaseEvent): CallPhase | undefined {
  if (isOver(phase) && event.type !== 'close') return undefined;
  const worker = workerOf(phase);
  switch (event.type) {
    case 'assign':
      return { name: 'adopting', worker: event.worker };
    case 'adopted':
      return worker && { name: 'live', worker };
    case 'reattach':
      return { name: 'live', worker: event.worker };
    case 'unassign':
      return { name: 'waiting' };
    case 'release':
      return phase.name === 'live' ? { ...phase, name: 'releasing', leavingNode: event.leavingNode } : undefined;
    case 'cancel_release':
      return phase.name === 'releasing' && !phase.leavingNode ? { name: 'live', worker: phase.worker } : undefined;
    case 'fall_back':
      return { name: 'falling_back', worker };
    case 'disconnect':
      return { name: 'disconnected', graceMs: event.graceMs, leavingNode: isLeavingNode(phase) };
    case 'transfer':
      return { name: 'transferring' };
    case 'end':
      return { name: 'ending', worker };
    case 'close':
      return { name: 'closed' };
  }
}

/** A call that stays in a phase this long ends with `reason`. With no reason it is disconnected, to try another node. */
export function timeoutOf(phase: CallPhase): { afterMs: number; reason?: EndReason } | undefined {
  switch (phase.name) {
    case 'waiting':
    case 'falling_back':
      return { afterMs: WORKER_WAIT_MS };
    case 'adopting':
      // A worker that is out of file descriptors loses a socket without any error.
      return { afterMs: ADOPTION_TIMEOUT_MS };
    case 'disconnected':
      return { afterMs: phase.graceMs, reason: 'connection_lost' };
    case 'transferring':
      return { afterMs: TRANSFER_WAIT_MS, reason: 'internal_error' };
    default:
      return undefined;
  }
}

/** The `state` that the admin API shows for a phase. */
export function adminStateOf({ name }: CallPhase) {
  if (name === 'falling_back') return 'releasing';
  if (name === 'transferring') return 'disconnected';
  return name === 'closed' ? 'ending' : name;
}
