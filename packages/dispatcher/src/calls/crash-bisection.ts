import type { Urgency } from '@trunkline/protocol';

/** Crashes further apart than this are taken to have different causes. */
export const CRASH_WINDOW_MS = 30_000;

/** A SIGKILL comes from an operator or the kernel, so only a quick repeat points to a call. */
const EXTERNAL_KILL_WINDOW_MS = 5000;

interface Candidate {
  readonly crashes: { count: number; lastAt: number };
  readonly toolRunning: boolean;
  readonly urgency: Urgency;
}

type Bisection<Call> = { readonly culprit: Call } | { readonly isolate: readonly Call[] };

/**
 * Looks for a call that crashes workers, among the calls of a worker that has just crashed. Such a call has been in
 * every crash, so each repeat isolates half of the calls that were in the most, until one crashes a worker alone.
 */
export function bisectCrash<Call extends Candidate>(
  calls: readonly Call[],
  quarantined: boolean,
  now: number,
  killedExternally = false,
): Bisection<Call> {
  for (const call of calls) {
    const recent =
      call.crashes.count > 0 &&
      now - call.crashes.lastAt < (killedExternally ? EXTERNAL_KILL_WINDOW_MS : CRASH_WINDOW_MS);
    call.crashes.count = recent ? call.crashes.count + 1 : 1;
    call.crashes.lastAt = now;
  }
  const [only] = calls;
  if (only && calls.length === 1 && quarantined) return { culprit: only };

  const most = Math.max(2, ...calls.map((call) => call.crashes.count));
  const candidates = calls.filter((call) => call.crashes.count === most);
  // A quarantine worker may be slow to start, so calls whose callers are not waiting for the agent go first.
  candidates.sort((a, b) => a.urgency - b.urgency);
  // The user's code is the likeliest cause, and a running tool is the only sign that user code was running.
  const likely = candidates.filter((call) => call.toolRunning);
  const half = Math.ceil(candidates.length / 2);
  return { isolate: (likely.length > 0 ? likely : candidates).slice(0, half) };
}
