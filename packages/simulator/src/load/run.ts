import { setTimeout as sleep } from 'node:timers/promises';
import { Caller } from '../caller/caller.ts';
import { CALLER_FRAME_MS, frameClock } from '../caller/frame-clock.ts';
import type { Dialer } from '../caller/line.ts';
import { type CallerScript, GREETING_WAIT_MS, LoadCaller } from './load-caller.ts';
import { LoadStats, type Outcomes } from './load-stats.ts';
import type { ServerMeter, ServerUsage } from './server-meter.ts';
import { STANDARD_TURN_MS } from './standard-call.ts';

export interface Progress {
  readonly phase: 'dialling' | 'measuring' | 'finishing';
  readonly calls: number;
  readonly live: number;
  readonly measuredMs: number;
  readonly outcomes: Outcomes;
}

export interface LoadOptions {
  readonly dialer: Dialer;
  readonly script: CallerScript;
  readonly calls: number;
  /** How long to measure, once every call is up. */
  readonly durationMs: number;
  /** Callers dial at random times within this. Default: one standard turn, or more to keep under 100 calls a second. */
  readonly rampMs?: number | undefined;
  readonly meter?: ServerMeter | undefined;
  /** Ends the run early, with what has been measured so far. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

export interface HarnessHealth {
  readonly frameLateP99Ms: number;
  readonly cores: number;
  /** The share of the time that the harness's event loop was working or waiting for a core. */
  readonly busyShare: number;
  /** Whether the harness was the bottleneck, in which case the figures say little about the server. */
  readonly bottleneck: boolean;
}

export interface LoadResult extends Outcomes {
  readonly calls: number;
  readonly measuredMs: number;
  readonly reconnects: number;
  readonly harness: HarnessHealth;
  readonly server: ServerUsage | undefined;
}

const POLL_MS = 100;
const PROGRESS_MS = 1000;
const MAX_DIALS_PER_SECOND = 100;
const MAX_BUSY_SHARE = 0.9;

/** The ramp lasts whole turns, so that callers who dial at random are spread evenly over the stages of a turn. */
function rampMs(calls: number): number {
  return Math.ceil((calls * 1000) / MAX_DIALS_PER_SECOND / STANDARD_TURN_MS) * STANDARD_TURN_MS;
}

function watchHarness(): () => HarnessHealth {
  const before = performance.eventLoopUtilization();
  const cpuBefore = process.cpuUsage();
  frameClock.lateness.reset();
  return () => {
    const frameLateP99Ms = frameClock.lateness.percentile(99) / 1000;
    const { utilization: busyShare, active, idle } = performance.eventLoopUtilization(before);
    const { user, system } = process.cpuUsage(cpuBefore);
    // A run that ended at once was all work, and says nothing of the harness.
    const bottleneck = frameLateP99Ms > CALLER_FRAME_MS || (active > PROGRESS_MS && busyShare > MAX_BUSY_SHARE);
    return { frameLateP99Ms, cores: (user + system) / 1000 / (active + idle), busyShare, bottleneck };
  };
}

/** Brings up `calls` callers, measures, lets the measured turns finish under the same load, and hangs up. */
export async function runLoad(options: LoadOptions): Promise<LoadResult> {
  const { dialer, script, calls, durationMs, meter, signal, onProgress } = options;
  const stats = new LoadStats();
  const callers: Caller[] = [];
  const talks: Promise<void>[] = [];
  const dial = () => {
    const caller = new Caller(dialer, { record: false, from: script.nextNumber?.() });
    callers.push(caller);
    talks.push(new LoadCaller(caller, script, stats).run());
  };
  const endedCount = () => callers.filter(({ ending }) => ending).length;
  const waitFor = async (done: () => boolean) => {
    while (!done() && !signal?.aborted && endedCount() < calls) await sleep(POLL_MS);
  };
  const measuredMs = () => Math.max(0, Math.min(performance.now(), stats.untilMs) - stats.fromMs);

  let phase: Progress['phase'] = 'dialling';
  const report = () =>
    onProgress?.({ phase, calls, live: stats.live, measuredMs: measuredMs(), outcomes: stats.outcomes });
  const reporter = setInterval(report, PROGRESS_MS);
  const spreadMs = calls > 1 ? (options.rampMs ?? rampMs(calls)) : 0;
  const dials = Array.from({ length: calls }, (_, index) => setTimeout(dial, index && Math.random() * spreadMs));
  await waitFor(() => stats.live + endedCount() >= calls);
  const upMs = performance.now() + GREETING_WAIT_MS;
  await waitFor(() => performance.now() >= upMs);

  phase = 'measuring';
  const serverUsage = await meter?.start();
  const harnessHealth = watchHarness();
  const liveAtStart = stats.live;
  stats.fromMs = performance.now();
  await waitFor(() => measuredMs() >= durationMs);
  stats.untilMs = performance.now();
  const harness = harnessHealth();
  const meanLive = (liveAtStart + stats.live) / 2;
  const server = meanLive > 0 ? await serverUsage?.(meanLive) : undefined;

  phase = 'finishing';
  await waitFor(() => stats.openTurns === 0);
  clearInterval(reporter);
  for (const timer of dials) clearTimeout(timer);
  // Hanging up cuts replies short, which is no fault of the server's.
  const { outcomes } = stats;
  const reconnects = callers.reduce((sum, caller) => sum + caller.reconnects, 0);
  await Promise.all([...callers.map((caller) => caller.hangUp()), ...talks]);
  return { calls, measuredMs: measuredMs(), ...outcomes, reconnects, harness, server };
}
