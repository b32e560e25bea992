import type { TenantList } from '@trunkline/core';
import type { StorageProblem } from '@trunkline/database/problem';
import type { CallRecord } from './record.ts';
import type { Report, ReportQuery } from './reports/report.ts';

export const MAX_PAGE = 200;
export const MAX_SEARCH_LENGTH = 200;
export const HEALTH_REPORT_MS = 500;

export interface PageQuery {
  /** From the `next` of the page before. */
  readonly cursor?: string | undefined;
  /** Default 50, and at most `MAX_PAGE`. */
  readonly limit?: number | undefined;
}

export interface WithinTenants {
  readonly tenants?: TenantList;
}

export interface RecordFilter extends WithinTenants {
  /** Each word must begin a word of the transcript, summary, outcome, agents, id or parameters. Digits match inside numbers. */
  readonly search?: string | undefined;
  /** The call ended at or after `since`, and before `until`. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
  /** Either `from` or `to`. */
  readonly number?: string | undefined;
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  /** For numbers that have no country code. */
  readonly country?: string | undefined;
  /** The agent that was called, or any that had the call. */
  readonly agent?: string | undefined;
  readonly endReason?: string | undefined;
  readonly direction?: 'inbound' | 'outbound' | undefined;
  /** One of `CALL_RESULTS`. */
  readonly result?: string | undefined;
  readonly handedOff?: 'true' | 'false' | undefined;
  readonly variant?: string | undefined;
  /** The key of an unanswered question, and the place where a form was left, as reports give them. */
  readonly question?: string | undefined;
  readonly gaveUp?: string | undefined;
  /** The verdict wanted of each criterion. */
  readonly scores?: Readonly<Record<string, string>> | undefined;
  readonly parameters?: Readonly<Record<string, string>> | undefined;
  readonly outcome?: Readonly<Record<string, string>> | undefined;
}

export type RecordQuery = RecordFilter & PageQuery;

export interface Erasure extends WithinTenants {
  readonly number: string;
  readonly country?: string | undefined;
}

export interface Erased {
  readonly records: number;
  /** The number in E.164 form, unless it is an extension. */
  readonly e164?: string | undefined;
}

export interface Page<Item> {
  readonly items: Item[];
  /** Absent on the last page. */
  readonly next?: string | undefined;
}

export interface ExportQuery extends RecordFilter, Pick<PageQuery, 'cursor'> {
  readonly format: 'csv' | 'jsonl';
  /** The names of a CSV's columns, with commas between. By default it has them all. */
  readonly columns?: string | undefined;
}

/** The first page of a CSV begins with its header. */
export interface ExportPage extends Pick<Page<never>, 'next'> {
  readonly text: string;
}

/** A record without its long lists. */
export type RecordOverview = Omit<
  CallRecord,
  'transcript' | 'timings' | 'tools' | 'usage' | 'events' | 'knowledge' | 'callState'
>;

export interface FailedWebhook {
  /** The `webhook-id` header, which a replay keeps. */
  readonly id: string;
  readonly callId: string;
  /** The receiver's name in the config. */
  readonly webhook: string;
  readonly attempts: number;
  readonly error: string;
  readonly failedAt: number;
}

export interface FailedWebhookPage extends Page<FailedWebhook> {
  /** Over all pages. */
  readonly total: number;
  /** The deliveries that have failed and will be tried again, with the receiver, last error and time of the next. */
  readonly retrying?: { count: number; webhook: string; error: string; at: number } | undefined;
}

/** A webhook's id, alone or with the tenants that it must belong to. */
export type WebhookChoice = string | (WithinTenants & { readonly id?: string | undefined });

export interface JobCounts {
  /** Summaries, outcomes and webhooks that are due, running or waiting for a retry. */
  readonly pendingJobs: number;
  readonly failedWebhooks: number;
}

/** The queries that the jobs process answers, over the records of the whole cluster. */
export interface RecordService {
  get(callId: string): Promise<CallRecord | undefined>;
  /** Whether a summary, an outcome or scores are still to be added to the call's record. */
  isBeingRead(callId: string): Promise<boolean>;
  /** The most recently ended first. */
  list(query: RecordQuery): Promise<Page<RecordOverview>>;
  /** A page of the records that `list` would find, as the text of a file. */
  exportPage(query: ExportQuery): Promise<ExportPage>;
  report(query: ReportQuery): Promise<Report>;
  /**
   * Deletes some of a number's records: repeat it until it finds none. The records of calls that have begun, and are
   * stored later, are dropped when they arrive.
   */
  erase(erasure: Erasure): Promise<Erased>;
  /** Resolves to false if there was no record. A record that arrives after its deletion is dropped. */
  delete(callId: string): Promise<boolean>;
  /** The most recently failed first. */
  failedWebhooks(query: PageQuery & WithinTenants): Promise<FailedWebhookPage>;
  /** Tries one failed webhook again, or without an id all of them. Resolves to how many. */
  replay(which?: WebhookChoice): Promise<number>;
  counts(): Promise<JobCounts>;
  /** Stores records without the outbox, as when this node's disk cannot take them. */
  store(records: readonly CallRecord[]): Promise<void>;
}

/** The query was at fault, and the message says how. */
export class RecordQueryError extends Error {
  override readonly name = 'RecordQueryError';
}

export interface RecordRequest {
  readonly type: 'records_request';
  readonly id: number;
  readonly store: string;
  readonly method: string;
  readonly argument?: unknown;
}

export interface RecordReply {
  readonly type: 'records_reply';
  readonly id: number;
  readonly result?: unknown;
  readonly error?: { readonly message: string; readonly badQuery: boolean };
}

/** What the jobs process sends to its dispatcher. */
export type JobsMessage =
  | RecordReply
  | { readonly type: 'records_ready' }
  | { readonly type: 'records_health'; readonly problem?: StorageProblem | undefined };
