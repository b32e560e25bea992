export interface Timings {
  /** How long a command waits for Redis before this node goes on without an answer. */
  readonly deadlineMs: number;
  /** A node that has been silent this long is dead, and its seats are free. */
  readonly leaseMs: number;
  /** How long a call without an owner waits for its gateway to bring it back. */
  readonly abandonedAfterMs: number;
  /** How long an ended call is remembered, so that nothing resumes it. */
  readonly tombstoneMs: number;
}

export const TIMINGS: Timings = { deadlineMs: 500, leaseMs: 5_000, abandonedAfterMs: 20_000, tombstoneMs: 3_600_000 };
