import { setTimeout as sleep } from 'node:timers/promises';
import type { Outcomes } from './load-stats.ts';
import { Load, type LoadOptions, type LoadResult, type Progress } from './run.ts';
import { STANDARD_TURN_MS } from './standard-call.ts';

export const MAX_ADDED_RESPONSE_MS = 100;
export const MAX_GAPPED_SHARE = 0.01;

export interface Level extends LoadResult {
  /** The limits that this level broke. The list is empty if the server carried the load. */
  readonly faults: readonly string[];
}

export interface Capacity {
  /** The most calls that met the limits. */
  readonly calls: number;
  /** Unless the server ended the search, the true capacity may be higher. `refusals` may be a configured cap. */
  readonly limitedBy: 'server' | 'refusals' | 'harness' | 'search';
  /** The p95 response time with one call, so that a bot whose turns differ is not held to its quickest turn. */
  readonly baselineMs: number | undefined;
  /** The levels that were measured, from the fewest calls to the most. */
  readonly levels: readonly Level[];
}

export interface Search {
  readonly startAt: number;
  readonly maxCalls: number;
  /** Levels rise by this factor until one fails, and fall by no more than it. */
  readonly growth: number;
  /** What levels are held to, in place of a measurement with one call. */
  readonly baselineMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onLevel?: ((level: Level) => void) | undefined;
}

/** Runs one level, and may stop early as soon as `hopeless` returns true. */
export type Measure = (calls: number, hopeless: (progress: Progress) => boolean) => Promise<LoadResult>;

/** The search stops when the lowest failure is within this share of the highest pass. */
const PRECISION = 0.07;
const BASELINE_MS = 3.5 * STANDARD_TURN_MS;
/** Long enough for every call's second turn. */
const MIN_LEVEL_MS = 1.5 * STANDARD_TURN_MS;
const REST_MS = 1000;

export function lossesIn({ dropped, failed, refused, unanswered, cutShort }: Outcomes): string[] {
  const losses = Object.entries({ dropped, failed, refused, unanswered, 'cut short': cutShort });
  return losses.filter(([, count]) => count > 0).map(([name, count]) => `${count} ${name}`);
}

/** Where the providers' delays vary, only what the server adds to them can be compared between levels. */
const judgedTimes = ({ addedMs, responseMs }: Outcomes) => addedMs ?? responseMs;

/** The limits of capacity: nothing lost, under 1% of replies with a gap, and p95 within 100 ms of one call's. */
export function faultsOf(result: LoadResult, baselineMs: number): string[] {
  const { responseMs, gappedReplies, replies, harness } = result;
  const faults = lossesIn(result);
  const addedMs = (judgedTimes(result)?.p95 ?? 0) - baselineMs;
  if (!responseMs) faults.push('no replies');
  if (addedMs > MAX_ADDED_RESPONSE_MS)
    faults.push(`p95 response ${Math.round(addedMs)} ms above ${baselineMs ? "one call's" : "the providers'"}`);
  if (replies > 0 && gappedReplies / replies >= MAX_GAPPED_SHARE) faults.push(`gaps in ${gappedReplies} of ${replies}`);
  if (harness.bottleneck) faults.push('the harness fell behind');
  return faults;
}

function limitOf(failure: Level | undefined): Capacity['limitedBy'] {
  if (!failure) return 'search';
  if (failure.harness.bottleneck) return 'harness';
  return failure.refused > 0 && failure.faults.length === 1 ? 'refusals' : 'server';
}

/** Measures one call, climbs until a level fails, then halves the interval. */
export async function searchCapacity(measure: Measure, search: Search): Promise<Capacity> {
  const { startAt, maxCalls, growth, signal, onLevel } = search;
  const levels: Level[] = [];
  let { baselineMs } = search;
  let passed = 0;
  let failure: Level | undefined;
  const hopeless = ({ measuredMs, outcomes }: Progress) =>
    measuredMs >= STANDARD_TURN_MS &&
    (lossesIn(outcomes).length > 0 || (judgedTimes(outcomes)?.p50 ?? 0) > (baselineMs ?? NaN) + MAX_ADDED_RESPONSE_MS);

  for (
    let calls = baselineMs === undefined ? 1 : startAt;
    calls > passed && calls < (failure?.calls ?? maxCalls + 1);
  ) {
    let result = await measure(calls, hopeless);
    // One stall of the harness says nothing of the server, and must not end the search. Losses would carry over.
    if (result.harness.bottleneck && lossesIn(result).length === 0 && !signal?.aborted)
      result = await measure(calls, hopeless);
    if (signal?.aborted) return { calls: passed, limitedBy: 'search', baselineMs, levels: inOrder(levels) };
    baselineMs ??= judgedTimes(result)?.p95;
    // One call sets the baseline, so the response time of that level is not judged.
    const level = { ...result, faults: faultsOf(result, calls === 1 ? Infinity : (baselineMs ?? 0)) };
    levels.push(level);
    onLevel?.(level);
    if (level.faults.length === 0) passed = calls;
    else failure = level;

    if (!failure) calls = Math.min(maxCalls, Math.max(startAt, Math.floor(calls * growth), calls + 1));
    else if (failure.calls > passed * (1 + PRECISION))
      calls = Math.floor(Math.max((passed + failure.calls) / 2, failure.calls / growth));
  }
  return { calls: passed, limitedBy: limitOf(failure), baselineMs, levels: inOrder(levels) };
}

function inOrder(levels: Level[]): Level[] {
  return levels.toSorted((a, b) => a.calls - b.calls);
}

/** While the levels rise, the calls stay up, and each level only adds to them. */
export async function findCapacity(
  options: Omit<LoadOptions, 'calls'>,
  search: Omit<Search, 'signal'>,
): Promise<Capacity> {
  // A first turn pays for its call's set-up, which the response at one call leaves out.
  const newLoad = () => new Load({ ...options, script: { ...options.script, warmUpTurns: 1 } });
  let load = newLoad();
  let lastCalls = 0;
  const measure: Measure = async (calls, hopeless) => {
    if (calls < lastCalls) {
      await load.hangUp();
      await sleep(REST_MS);
      load = newLoad();
    }
    lastCalls = calls;
    const givenUp = new AbortController();
    return load.measure({
      ...options,
      calls,
      durationMs: calls === 1 ? BASELINE_MS : Math.max(options.durationMs, MIN_LEVEL_MS),
      signal: AbortSignal.any([givenUp.signal, ...(options.signal ? [options.signal] : [])]),
      onProgress: (progress) => {
        options.onProgress?.(progress);
        if (hopeless(progress)) givenUp.abort();
      },
    });
  };
  try {
    return await searchCapacity(measure, { ...search, signal: options.signal });
  } finally {
    await load.hangUp();
  }
}
