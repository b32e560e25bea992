import { readProcessStat } from '@trunkline/protocol';
import type { Mover } from '../calls/mover.ts';
import type { StartPacer } from '../calls/start-pacer.ts';
import type { Fleet } from './fleet.ts';

export const SAMPLE_MS = 200;
/** A worker that has been given calls needs about this long to compile its code. */
const SETTLE_MS = 5000;
/**
 * For its calls the dispatcher needs less than this share of what the workers do. More is for refusals or the admin API.
 * If it counted, refusing callers would lower the cap, and so refuse more of them.
 */
const MAX_DISPATCHER_SHARE = 0.1;

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

/** Tells the fleet's `CallCap`, and the `StartPacer`, what the node's processes use. */
export class LoadSampler {
  readonly #fleet: Fleet;
  readonly #mover: Mover;
  readonly #pacer: StartPacer;
  readonly #otherPids: () => number[];
  #cpuMs = new Map<number, number>();
  #sampledAt = performance.now();
  #settledAt = 0;

  /** `otherPids` are the jobs and inference processes, which share the workers' cores, as the dispatcher does. */
  constructor(fleet: Fleet, mover: Mover, pacer: StartPacer, otherPids: () => number[]) {
    this.#fleet = fleet;
    this.#mover = mover;
    this.#pacer = pacer;
    this.#otherPids = otherPids;
  }

  /** Call every `SAMPLE_MS`. */
  sample(): void {
    const now = performance.now();
    const elapsedMs = now - this.#sampledAt;
    this.#sampledAt = now;
    const [ownCpu = 0, ...others] = this.#takeCpuMs().map((cpuMs) => cpuMs / elapsedMs);
    const othersCpu = sum(others);
    const workers = this.#fleet.inState('ready');
    if (workers.length === 0) return;
    const loads = workers.map(({ load }) => load);
    const { cores } = this.#fleet.generation;
    const workersCpu = sum(loads.map(({ cpu }) => cpu));
    const shareWith = (cpu: number) => Math.max(workersCpu / workers.length, (workersCpu + othersCpu + cpu) / cores);
    const calls = sum(workers.map(({ callIds }) => callIds.size)) / workers.length;
    const unbuffered = loads.some((load) => load.unbuffered);
    // The event loops' use includes their waits for a core, and so whatever else runs on the machine.
    const busy = Math.max(shareWith(ownCpu), sum(loads.map((load) => load.loopUtilization)) / workers.length);
    const callsBusy = shareWith(Math.min(ownCpu, workersCpu * MAX_DISPATCHER_SHARE));
    const { cap } = this.#fleet;
    const lagMs = sum(loads.map((load) => load.loopLagMs)) / workers.length;
    this.#pacer.update({ workers: workers.length, calls, busy, startsPerSecond: cap.startsPerSecond, lagMs });
    // A restart's cost passes, and must not make the node refuse calls that it can carry.
    if (this.#mover.moving) this.#settledAt = now + SETTLE_MS;
    if (now >= this.#settledAt && this.#fleet.inState('starting').length === 0)
      cap.add({ calls, busy: callsBusy, unbuffered }, elapsedMs);
  }

  /** The CPU time since the last sample, of this process and then of the others. */
  #takeCpuMs(): number[] {
    const before = this.#cpuMs;
    this.#cpuMs = new Map([process.pid, ...this.#otherPids()].map((pid) => [pid, readProcessStat(pid)?.cpuMs ?? 0]));
    return [...this.#cpuMs].map(([pid, cpuMs]) => Math.max(0, cpuMs - (before.get(pid) ?? cpuMs)));
  }
}
