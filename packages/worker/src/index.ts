export { AudioPool } from './audio/pool.ts';
export { WorkerMetrics } from './metrics.ts';
export { Recordings } from './recording/recordings.ts';
export type { SessionFactory } from './session-slot.ts';
export { OwnPort } from './uws/own-port.ts';
export { Worker } from './worker.ts';
