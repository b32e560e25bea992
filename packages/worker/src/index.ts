export { AudioPool } from './audio/pool.ts';
export type { SessionFactory } from './hosted-call.ts';
export { WorkerMetrics } from './metrics.ts';
export { Recordings } from './recording/recordings.ts';
export { OwnPort } from './uws/own-port.ts';
export { Worker } from './worker.ts';
