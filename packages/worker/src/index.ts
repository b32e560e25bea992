export { AudioPool } from './audio/pool.ts';
export { WorkerMetrics } from './metrics.ts';
export { OwnPort } from './uws/own-port.ts';
export { Worker } from './worker.ts';
