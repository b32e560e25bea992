import type { Log } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import type { RecordsConfig } from '../config.ts';
import { costOf } from '../cost.ts';
import { type Entry, jobEntry, recordEntry } from '../database/entry.ts';
import type { RecordStore } from '../database/record-store.ts';
import type { CallRecord } from '../record.ts';
import { type Job, newJob, type QueuedJob } from './job.ts';
import type { Summarise } from './summariser.ts';
import { type JobFailure, sendWebhook } from './webhook.ts';

const SUMMARY_TIMEOUT_MS = 60_000;
/** A summary gets few and short retries, since the call's webhooks wait for the summary. */
const SUMMARY_RETRY_DELAYS_MS = [1_000, 5_000];

/** Works out a call's cost, then its summary, then sends its webhooks. Each step is stored before the next. */
export class JobRunner {
  readonly #store: RecordStore;
  readonly #config: RecordsConfig;
  readonly #summarise: Summarise | undefined;
  readonly #log: Log;

  constructor(store: RecordStore, config: RecordsConfig, summarise: Summarise | undefined, log: Log) {
    this.#store = store;
    this.#config = config;
    this.#summarise = summarise;
    this.#log = log;
  }

  get hasWork(): boolean {
    return this.#summarise !== undefined || this.#config.webhooks.length > 0;
  }

  /** The entries that a record from the outbox becomes. */
  entriesFor(record: CallRecord): Entry[] {
    const summarise = this.#summarise && record.transcript.some(({ speaker }) => speaker === 'caller');
    const jobs = summarise ? [jobEntry(newJob(record))] : this.#webhookJobs(record);
    return [recordEntry({ ...record, cost: costOf(record, this.#config.prices) }), ...jobs];
  }

  /** Makes one attempt at a job, and resolves to the entries that record the outcome. An outdated job gives none. */
  async attempt({ id, step }: QueuedJob): Promise<Entry[]> {
    const job = this.#store.jobs.get(id);
    const record = job?.state === 'pending' && job.step === step && this.#store.get(job.callId);
    if (!job || !record || record.epoch < job.epoch) return [];
    if (record.epoch > job.epoch) return [jobEntry(afterAttempt(job, undefined, []))];
    return job.webhook ? this.#deliver(job, record) : this.#addSummary(job, record);
  }

  replay(jobs: readonly Job[]): void {
    const again = { state: 'pending', attempts: 0, at: Date.now(), error: undefined } as const;
    this.#store.write(jobs.map((job) => jobEntry({ ...job, ...again, step: job.step + 1 })));
  }

  async #deliver(job: Job, record: CallRecord): Promise<Entry[]> {
    const webhook = this.#config.webhooks.find(({ name }) => name === job.webhook);
    const failure = webhook ? await sendWebhook(webhook, job.id, record) : { error: 'no webhook has this name now' };
    const next = afterAttempt(job, failure, webhook?.retryDelaysMs ?? []);
    const fields = { callId: job.callId, webhook: job.webhook, attempts: next.attempts, error: next.error };
    if (next.state === 'failed') this.#log.error(fields, 'A webhook failed for the last time; it can be replayed');
    else if (failure) this.#log.warn(fields, 'A webhook failed, and will be tried again');
    return [jobEntry(next)];
  }

  async #addSummary(job: Job, record: CallRecord): Promise<Entry[]> {
    let summary: string | undefined;
    try {
      summary = await this.#summarise?.(record, AbortSignal.timeout(SUMMARY_TIMEOUT_MS));
    } catch (error) {
      const next = afterAttempt(job, { error: messageOf(error) }, SUMMARY_RETRY_DELAYS_MS);
      if (next.state === 'pending') return [jobEntry(next)];
      this.#log.warn({ callId: job.callId, error: next.error }, 'The summary failed, so the record has none');
    }
    const done = jobEntry(afterAttempt(job, undefined, []));
    return [recordEntry({ ...record, summary: summary || undefined }), ...this.#webhookJobs(record), done];
  }

  #webhookJobs(record: CallRecord): Entry[] {
    return this.#config.webhooks.map(({ name }) => jobEntry(newJob(record, name)));
  }
}

function afterAttempt(job: Job, failure: JobFailure | undefined, retryDelaysMs: readonly number[]): Job {
  const next = { ...job, step: job.step + 1, attempts: job.attempts + 1, at: Date.now(), error: failure?.error };
  if (!failure) return { ...next, state: 'done' };
  const delayMs = retryDelaysMs[job.attempts];
  if (failure.final || delayMs === undefined) return { ...next, state: 'failed' };
  // Jitter keeps a receiver that comes back from getting all its missed webhooks at once.
  const waitMs = Math.max(delayMs * (1 + Math.random() / 10), failure.retryAfterMs ?? 0);
  return { ...next, at: next.at + Math.round(waitMs) };
}
