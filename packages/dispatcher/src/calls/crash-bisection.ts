import type { Urgency } from '@trunkline/protocol';

/** Crashes further apart than this are taken to have different causes. */
export const CRASH_WINDOW_MS = 30_000;

/** A SIGKILL is an operator's or the kernel's doing, so only a quick repeat points to a call. */
const EXTERNAL_KILL_WINDOW_MS = 5000;

export interface Suspect {
  crashes: { count: number; lastAt: number };
  readonly toolRunning: boolean;
  readonly urgency: Urgency;
}

export type CrashVerdict<Call> = { readonly culprit: Call } | { readonly isolate: readonly Call[] };

/**
 * Judges the calls of a worker that crashed. A call that causes crashes has been in every one, so
 * each repeat halves the calls that share the most, until one crashes a worker on its own.
 */
export function bisectCrash<Call extends Suspect>(
  victims: readonly Call[],
  quarantined: boolean,
  now: number,
  killedExternally = false,
): CrashVerdict<Call> {
  for (const call of victims) {
    const recent =
      call.crashes.count > 0 &&
      now - call.crashes.lastAt < (killedExternally ? EXTERNAL_KILL_WINDOW_MS : CRASH_WINDOW_MS);
    call.crashes = { count: recent ? call.crashes.count + 1 : 1, lastAt: now };
  }
  const [only] = victims;
  if (only && victims.length === 1 && quarantined) return { culprit: only };

  const most = Math.max(2, ...victims.map((call) => call.crashes.count));
  const suspects = victims.filter((call) => call.crashes.count === most);
  // A quarantine worker may be slow to come, and a caller who is not waiting for the agent will not hear that.
  suspects.sort((a, b) => a.urgency - b.urgency);
  // The user's code is the likeliest cause, and a running tool is the only sign of it.
  const likely = suspects.filter((call) => call.toolRunning);
  const half = Math.ceil(suspects.length / 2);
  return { isolate: (likely.length > 0 ? likely : suspects).slice(0, half) };
}
