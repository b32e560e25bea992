import type { Ending } from '@trunkline/core';
import type { OwnedCall } from './directory.ts';

export interface Timings {
  /** How long a command waits for Redis before this node goes on without an answer. */
  readonly deadlineMs: number;
  /** A node that has been silent this long is dead, and its seats are free. */
  readonly leaseMs: number;
  /** How long a call without an owner waits for its gateway to bring it back. */
  readonly abandonedAfterMs: number;
  /** How long an ended call is remembered, so that nothing resumes it. This outlasts a stream token, which has 60 s. */
  readonly tombstoneMs: number;
  /** The same for an outbound call, whose carrier may repeat its reports for as long as the dial token is valid. */
  readonly outboundTombstoneMs: number;
  /** The same for a call of whose end an earlier owner, the gateway or Redis may not know. */
  readonly lateTombstoneMs: number;
}

export const TIMINGS: Timings = {
  deadlineMs: 500,
  leaseMs: 5_000,
  abandonedAfterMs: 20_000,
  tombstoneMs: 120_000,
  outboundTombstoneMs: 600_000,
  lateTombstoneMs: 3_600_000,
};

/** Tombstones are all that ended calls leave in Redis, so only those that somebody may ask about late are kept long. */
export function tombstoneLifetimeMs({ info, epoch }: OwnedCall, { reason }: Ending, timings: Timings): number {
  // A page that was asleep at the end of its call tries to resume it on waking.
  const unseen = reason === 'connection_lost' || (info.gateway === 'browser' && reason !== 'caller_hung_up');
  if (epoch > 1 || unseen) return timings.lateTombstoneMs;
  return info.direction ? timings.outboundTombstoneMs : timings.tombstoneMs;
}
