export { closeDatabase } from './archive/close.ts';
export { type RecordsConfig, recordsConfig } from './config.ts';
export { priceOf } from './cost.ts';
export { type DiskSpace, PROBLEM_KINDS, type RecordsHealth, type RecordsProblem } from './health.ts';
export { RecordsMonitor } from './monitor.ts';
export { Outbox } from './outbox.ts';
export { Records } from './reader.ts';
export * from './record.ts';
export * from './service.ts';
