export { RecordsClient } from './client/records-client.ts';
export { RecordsMonitor } from './client/records-monitor.ts';
export { recordsConfig } from './config.ts';
export { priceOf } from './cost.ts';
export { closeDatabase } from './database/close.ts';
export { type DiskSpace, PROBLEM_KINDS, type RecordsHealth, type RecordsProblem } from './health.ts';
export { Outbox } from './outbox/outbox.ts';
export { buildRecord, type CallRecord, RECORD_VERSION } from './record.ts';
export {
  type JobCounts,
  MAX_PAGE,
  MAX_SEARCH_LENGTH,
  type Page,
  type RecordOverview,
  RecordQueryError,
  type RecordService,
} from './service.ts';
