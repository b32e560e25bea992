import type { WorkerLoad } from '@trunkline/protocol';

/** Each tick's weight in the moving averages, which therefore span about half a second. */
const SMOOTHING = 0.04;

/** Measures this worker's load, by which the dispatcher admits and moves calls. */
export class LoadMonitor {
  #loopLagMs = 0;
  #poolBacklogMs = 0;
  #cpuMs = 0;
  #loopAtLastReading = performance.eventLoopUtilization();

  tick(lateMs: number, poolBacklogMs: number): void {
    this.#loopLagMs += (lateMs - this.#loopLagMs) * SMOOTHING;
    this.#poolBacklogMs += (poolBacklogMs - this.#poolBacklogMs) * SMOOTHING;
  }

  read(unbuffered: boolean): WorkerLoad {
    const loop = performance.eventLoopUtilization();
    const { utilization, active, idle } = performance.eventLoopUtilization(loop, this.#loopAtLastReading);
    this.#loopAtLastReading = loop;
    const { user, system } = process.cpuUsage();
    const cpuMs = (user + system) / 1000 - this.#cpuMs;
    this.#cpuMs += cpuMs;
    return {
      unbuffered,
      cpu: Math.min(1, cpuMs / Math.max(1, active + idle)),
      loopLagMs: this.#loopLagMs,
      poolBacklogMs: this.#poolBacklogMs,
      loopUtilization: utilization,
      memoryBytes: process.memoryUsage.rss(),
    };
  }
}
