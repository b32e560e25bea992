export { AudioPool } from './audio/pool.ts';
export { WorkerMetrics } from './metrics.ts';
export { Worker } from './worker.ts';
