import type { WorkerLoad } from '@trunkline/protocol';

/** Each tick's weight in the moving averages, which therefore span about half a second. */
const SMOOTHING = 0.04;

/** Measures this worker's load, by which the dispatcher admits and moves calls. */
export class LoadMonitor {
  #loopLagMs = 0;
  #poolBacklogMs = 0;
  #loopAtLastReading = performance.eventLoopUtilization();

  tick(lateMs: number, poolBacklogMs: number): void {
    this.#loopLagMs += (lateMs - this.#loopLagMs) * SMOOTHING;
    this.#poolBacklogMs += (poolBacklogMs - this.#poolBacklogMs) * SMOOTHING;
  }

  read(): WorkerLoad {
    const loop = performance.eventLoopUtilization();
    const { utilization } = performance.eventLoopUtilization(loop, this.#loopAtLastReading);
    this.#loopAtLastReading = loop;
    return {
      loopLagMs: this.#loopLagMs,
      poolBacklogMs: this.#poolBacklogMs,
      loopUtilization: utilization,
      memoryBytes: process.memoryUsage.rss(),
    };
  }
}
