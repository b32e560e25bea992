export { AudioPool } from './audio/pool.ts';
export { WorkerMetrics } from './metrics.ts';
export { AttemptTally } from './provider-attempts.ts';
export { Recordings } from './recording/recordings.ts';
export type { SessionFactory } from './session-runner.ts';
export { RtpTransport } from './transports/rtp/rtp-transport.ts';
export { UwsTransport } from './transports/uws/uws-transport.ts';
export { Worker } from './worker.ts';
