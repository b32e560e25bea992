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
  /** Callers dial at random times within this. Default: one standard turn, or more to keep under 25 calls a second. */
  readonly rampMs?: number | undefined;
  /** Turns count from the first dial on, for a test of the ramp itself. */
  readonly fromFirstDial?: boolean;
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
/** Calls of three minutes would arrive at this rate only if there were 4,500 of them. */
const MAX_DIALS_PER_SECOND = 25;
const FEW = 0.1;
const MAX_BUSY_SHARE = 0.9;

/**
 * The ramp lasts whole turns, so that callers who dial at random are spread evenly over the stages of a turn. A few who
 * join many others need no such care.
 */
export function rampMsFor(added: number, calls = added): number {
  const shortestMs = (added * 1000) / MAX_DIALS_PER_SECOND;
  return added < calls * FEW ? shortestMs : Math.ceil(shortestMs / STANDARD_TURN_MS) * STANDARD_TURN_MS;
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

/** Callers who stay on the line, so that one level of load can be built on another. */
export class Load {
  readonly #dialer: Dialer;
  readonly #script: CallerScript;
  readonly #stats = new LoadStats();
  readonly #callers: Caller[] = [];
  readonly #talks: Promise<void>[] = [];

  constructor({ dialer, script }: Pick<LoadOptions, 'dialer' | 'script'>) {
    this.#dialer = dialer;
    this.#script = script;
  }

  /** Dials until there are `calls` callers, measures, and lets the measured turns finish under the same load. */
  async measure(options: Omit<LoadOptions, 'dialer' | 'script'>): Promise<LoadResult> {
    const { calls, durationMs, meter, signal, onProgress } = options;
    const stats = this.#stats;
    stats.forgetTurns();
    if (options.fromFirstDial) stats.fromMs = performance.now();
    let measuringFromMs = Number.POSITIVE_INFINITY;
    const endedCount = () => this.#callers.filter(({ ending }) => ending).length;
    const waitFor = async (done: () => boolean) => {
      while (!done() && !signal?.aborted && endedCount() < calls) await sleep(POLL_MS);
    };
    const measuredMs = () => Math.max(0, Math.min(performance.now(), stats.untilMs) - measuringFromMs);

    let phase: Progress['phase'] = 'dialling';
    const report = () =>
      onProgress?.({ phase, calls, live: stats.live, measuredMs: measuredMs(), outcomes: stats.outcomes });
    const reporter = setInterval(report, PROGRESS_MS);
    const added = calls - this.#callers.length;
    const spreadMs = options.rampMs ?? rampMsFor(added, calls);
    const dials = Array.from({ length: added }, (_, index) =>
      setTimeout(() => this.#dial(), index && Math.random() * spreadMs),
    );
    await waitFor(() => stats.live + endedCount() >= calls);
    const upMs = performance.now() + GREETING_WAIT_MS;
    await waitFor(() => performance.now() >= upMs);

    phase = 'measuring';
    const serverUsage = await meter?.start();
    const harnessHealth = watchHarness();
    const liveAtStart = stats.live;
    measuringFromMs = performance.now();
    stats.fromMs = Math.min(stats.fromMs, measuringFromMs);
    await waitFor(() => measuredMs() >= durationMs);
    stats.untilMs = performance.now();
    const harness = harnessHealth();
    const meanLive = (liveAtStart + stats.live) / 2;
    const server = meanLive > 0 ? await serverUsage?.(meanLive) : undefined;

    phase = 'finishing';
    await waitFor(() => stats.openTurns === 0);
    clearInterval(reporter);
    for (const timer of dials) clearTimeout(timer);
    const reconnects = this.#callers.reduce((sum, caller) => sum + caller.reconnects, 0);
    return { calls, measuredMs: measuredMs(), ...stats.outcomes, reconnects, harness, server };
  }

  async hangUp(): Promise<void> {
    await Promise.all([...this.#callers.map((caller) => caller.hangUp()), ...this.#talks]);
  }

  #dial(): void {
    const caller = new Caller(this.#dialer, { record: false, from: this.#script.nextNumber?.() });
    this.#callers.push(caller);
    this.#talks.push(new LoadCaller(caller, this.#script, this.#stats).run());
  }
}

/** Measures one level, and hangs up. */
export async function runLoad(options: LoadOptions): Promise<LoadResult> {
  const load = new Load(options);
  const result = await load.measure(options);
  await load.hangUp();
  return result;
}
