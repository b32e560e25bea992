export { RecordsClient } from './client/records-client.ts';
export { RecordsMonitor } from './client/records-monitor.ts';
export { closeDatabase } from './close-database.ts';
export { recordsConfig, tenantRecordsConfig } from './config.ts';
export { priceOf } from './cost.ts';
export { SPREADSHEET_CSV } from './export/spreadsheet.ts';
export { type DiskSpace, ownProblem, type RecordsHealth } from './health.ts';
export { oneAtATime } from './one-at-a-time.ts';
export { Outbox } from './outbox/outbox.ts';
export { buildRecord, type CallRecord, RECORD_VERSION } from './record.ts';
export { CALL_RESULTS, type CallResult, hasFailed, resultOf } from './reports/call-result.ts';
export {
  type ComparedMeasure,
  type ComparedValue,
  type FormReport,
  REPORT_GROUPS,
  type Report,
  type ReportFigures,
  type ReportGroup,
  type ReportRow,
  type ReportService,
  type TopicReport,
  type UnansweredQuestion,
  type VariantComparison,
  VERDICTS,
} from './reports/report.ts';
export type { FailedWebhook, FailedWebhookPage } from './service.ts';
export {
  type JobCounts,
  MAX_PAGE,
  MAX_SEARCH_LENGTH,
  type Page,
  type RecordFilter,
  type RecordOverview,
  RecordQueryError,
  type RecordService,
} from './service.ts';
export { pageOf, readCursor } from './store/paging.ts';
export { parseSearch, searchWordsOf } from './store/search-text.ts';
export { recordPolicyOf, recordsAnyCall } from './tenants.ts';
