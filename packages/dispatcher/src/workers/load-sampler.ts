import type { Mover } from '../calls/mover.ts';
import type { Fleet } from './fleet.ts';
import { sampleProcess } from './process-stats.ts';

export const SAMPLE_MS = 200;
/** A worker that has been given calls needs about this long to compile its code. */
const SETTLE_MS = 5000;

const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

/** Tells the fleet's `CallCap` what the node's processes use. */
export class LoadSampler {
  readonly #fleet: Fleet;
  readonly #mover: Mover;
  readonly #otherPids: () => number[];
  #cpuMs = new Map<number, number>();
  #sampledAt = performance.now();
  #settledAt = 0;

  /** `otherPids` are the jobs and inference processes, which share the workers' cores, as the dispatcher does. */
  constructor(fleet: Fleet, mover: Mover, otherPids: () => number[]) {
    this.#fleet = fleet;
    this.#mover = mover;
    this.#otherPids = otherPids;
  }

  /** Call every `SAMPLE_MS`. */
  sample(): void {
    const now = performance.now();
    const elapsedMs = now - this.#sampledAt;
    this.#sampledAt = now;
    const othersCpu = this.#takeOthersCpuMs() / elapsedMs;
    const workers = this.#fleet.inState('ready');
    // A restart's cost passes, and must not make the node refuse calls that it can carry.
    if (this.#mover.moving) this.#settledAt = now + SETTLE_MS;
    if (now < this.#settledAt || workers.length === 0 || this.#fleet.inState('starting').length > 0) return;
    const loads = workers.map(({ load }) => load);
    const ofWorker = sum(loads.map(({ cpu, loopUtilization }) => Math.max(cpu, loopUtilization))) / workers.length;
    const ofNode = (sum(loads.map(({ cpu }) => cpu)) + othersCpu) / this.#fleet.generation.cores;
    const calls = sum(workers.map(({ callIds }) => callIds.size)) / workers.length;
    const unbuffered = loads.some((load) => load.unbuffered);
    this.#fleet.cap.add({ calls, busy: Math.max(ofWorker, ofNode), unbuffered }, elapsedMs);
  }

  #takeOthersCpuMs(): number {
    const before = this.#cpuMs;
    this.#cpuMs = new Map([process.pid, ...this.#otherPids()].map((pid) => [pid, sampleProcess(pid)?.cpuMs ?? 0]));
    return sum([...this.#cpuMs].map(([pid, cpuMs]) => Math.max(0, cpuMs - (before.get(pid) ?? cpuMs))));
  }
}
