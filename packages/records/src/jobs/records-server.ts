import { setTimeout as sleep, setImmediate as yieldToLoop } from 'node:timers/promises';
import type { RedisConfig } from '@trunkline/cluster';
import type { RedisLink } from '@trunkline/cluster/redis';
import type { Ending, Log } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import type { Database } from '@trunkline/database';
import { StorageError, type StorageProblem } from '@trunkline/database/problem';
import { ProblemLog } from '../health.ts';
import { importEntries, importRedisEntries } from '../import/format-1.ts';
import { expireImportedFile, importLocalDatabase } from '../import/local-database.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { OutboxReader } from '../outbox/outbox-reader.ts';
import { formsToErase } from '../phone-number.ts';
import type { CallRecord } from '../record.ts';
import { readReport } from '../reports/read-report.ts';
import type { ReportQuery } from '../reports/report.ts';
import { RecordingStore } from '../s3/recording-store.ts';
import type {
  Erasure,
  ExportQuery,
  PageQuery,
  RecordQuery,
  RecordService,
  WebhookChoice,
  WithinTenants,
} from '../service.ts';
import { type Changes, RecordStore } from '../store/record-store.ts';
import { allWebhooks, type RecordSettings, tenantRetentions } from '../tenants.ts';
import type { JobHandler } from './job.ts';
import { JobQueues } from './job-queues.ts';
import { JobRunner, type Reader, replayed } from './job-runner.ts';
import { LocalQueue } from './local-queue.ts';

const BATCH = 100;
const POLL_MS = 50;
const TICK_MS = 1_000;
const SWEEP_MS = 30_000;
const FILES_SWEEP_MS = 3_600_000;
const REDIS_DEADLINE_MS = 3_000;
/** A query waits this long for an import, which may need minutes. */
const IMPORT_WAIT_MS = 1_000;
/** Nodes' clocks may differ by this much. */
const CLOCK_SKEW_MS = 60_000;

export interface JobsOptions extends RecordSettings {
  readonly dataDir: string;
  readonly database: Database;
  readonly redisUrl?: RedisConfig | undefined;
  /** Absent if the config asks for no summaries, outcomes or scores. */
  readonly reader?: Reader | undefined;
  /** The module that compresses recordings for S3. */
  readonly recordingThread: string;
  /** The other stores in the database. The dispatcher calls their methods by name. */
  readonly stores?: Readonly<Record<string, Store>>;
  readonly log: Log;
}

export interface Store {
  /** Copies the store's tables from a node's SQLite file. Several nodes may do so, and each may do so twice. */
  importFrom(file: Database): Promise<void>;
}

/** Moves records from the outbox to the store and the job queues, and answers the dispatcher's queries. */
export class RecordsServer implements RecordService {
  readonly recordings: RecordingStore;
  readonly #options: JobsOptions;
  readonly #store: RecordStore;
  readonly #outboxReader: OutboxReader;
  readonly #runner: JobRunner;
  readonly #problem: ProblemLog;
  /** The outcomes of attempts that the store has not yet written. */
  readonly #outcomes: Changes[] = [];
  #link: RedisLink | undefined;
  #queues: JobQueues | undefined;
  #importing: Promise<void> | undefined;
  #deletionsSeenUntil = 0;

  constructor(options: JobsOptions) {
    const { dataDir, database, records, reader, log } = options;
    this.recordings = new RecordingStore(options);
    this.#options = options;
    this.#store = new RecordStore(database);
    this.#outboxReader = new OutboxReader(dataDir, log);
    this.#runner = new JobRunner(this.#store, { ...records, webhooks: allWebhooks(options) }, reader, log);
    this.#problem = new ProblemLog(log);
  }

  get problem(): StorageProblem | undefined {
    return this.#problem.current;
  }

  async start(): Promise<void> {
    const { dataDir, records } = this.#options;
    await this.#openQueues();
    if (this.#options.records.s3) await this.recordings.useS3(this.#options.records.s3, this.#options.recordingThread);
    await this.#outboxReader.watch(() => void (this.problem || this.#ingestOutbox().catch(this.#report)));
    this.#importing = this.#importOwnFile();
    void this.#repeat(TICK_MS, () => this.#tick());
    void this.#repeat(Math.min(SWEEP_MS, records.retentionMs, ...tenantRetentions(this.#options).values()), () =>
      this.#sweep(),
    );
    void this.#repeat(FILES_SWEEP_MS, async () => {
      await this.recordings.expire(
        Date.now() - Math.max(records.retentionMs, ...tenantRetentions(this.#options).values()),
      );
      await expireImportedFile(dataDir, Date.now() - records.retentionMs);
    });
  }

  /** Stores what the outbox holds, and runs the jobs that are due. Whatever is cut short runs at the next start. */
  async stop(jobsWaitMs: number): Promise<void> {
    const deadline = Date.now() + jobsWaitMs;
    const canRun = () => this.#queues && this.#link?.healthy !== false && !this.problem && Date.now() < deadline;
    await this.#tick();
    while (canRun() && (await this.#store.jobs.due({ except: [] }, 1)).length > 0) {
      await sleep(POLL_MS);
      await this.#tick();
    }
    await this.#queues?.close();
    await this.#tick();
  }

  async get(callId: string) {
    await this.#refresh();
    return this.#store.get(callId);
  }

  /** Whether the call has a record, or had one that was deleted. */
  async wasRecorded({ id, startedAt }: Pick<CallRecord, 'id' | 'startedAt'>): Promise<boolean> {
    await this.#ingestOutbox();
    return (
      (await this.get(id)) !== undefined || (await this.#store.deletedSince(startedAt - CLOCK_SKEW_MS)).includes(id)
    );
  }

  /** Whether a summary, an outcome or scores are still to be added to the call's record. */
  async isBeingRead(callId: string) {
    return (await this.#store.jobs.of(callId)).some(
      ({ state, webhook }) => state === 'pending' && webhook === undefined,
    );
  }

  async list(query: RecordQuery = {}) {
    await this.#refresh();
    return this.#store.calls.list(query);
  }

  async exportPage(query: ExportQuery) {
    await this.#refresh();
    return (await import('../export/export-page.ts')).readExportPage(this.#store, query);
  }

  async report(query: ReportQuery) {
    await this.#refresh();
    return readReport(this.#options.database, query);
  }

  async erase({ number, country, tenants }: Erasure) {
    const { e164, forms } = await formsToErase(number, country);
    await this.#refresh();
    const callIds = await this.#store.erasures.find(forms, tenants);
    if (callIds.length > 0) await this.#delete(callIds);
    return { records: callIds.length, e164 };
  }

  async delete(callId: string) {
    const found = (await this.get(callId)) !== undefined;
    await this.#delete([callId]);
    return found;
  }

  async failedWebhooks(query: PageQuery & WithinTenants = {}) {
    await this.#refresh();
    return this.#store.jobs.failedWebhooks(query);
  }

  async replay(which: WebhookChoice = {}) {
    await this.#refresh();
    const startedAt = Date.now();
    const next = () =>
      this.#store.jobs.failedBefore(startedAt, BATCH, typeof which === 'string' ? { id: which } : which);
    let count = 0;
    for (let batch = await next(); batch.length > 0; batch = await next()) {
      await this.#write({ jobs: batch.map(replayed) });
      count += batch.length;
    }
    return count;
  }

  counts() {
    return this.#store.jobs.counts();
  }

  async store(records: readonly CallRecord[]) {
    const settled = await Promise.all(records.map((record) => this.#withFinalEpoch(record)));
    await this.#write(...settled.flatMap((record) => (record ? this.#runner.changesFor(record) : [])));
  }

  async #delete(callIds: readonly string[]): Promise<void> {
    const jobs = await this.#store.jobs.of(...callIds);
    await this.#store.delete(callIds);
    await Promise.all([this.recordings.delete(callIds), this.#queues?.remove(jobs)]);
  }

  async #openQueues(): Promise<void> {
    const { redisUrl, log } = this.#options;
    const webhooks = allWebhooks(this.#options).map(({ name }) => name);
    if (!redisUrl) {
      if (this.#runner.hasWork)
        this.#queues = new JobQueues(this.#store.jobs, webhooks, () => new LocalQueue(this.#handle));
      return;
    }
    const { keys, RedisLink } = await import('@trunkline/cluster/redis');
    const link = await RedisLink.open(redisUrl, log, REDIS_DEADLINE_MS);
    this.#link = link;
    // A ping would not end an outage rightly, since a full or read-only Redis still answers pings.
    void this.#repeat(TICK_MS, async () => {
      if (!link.healthy) await link.probe((redis) => redis.set(keys.records('probe'), 1, 'PX', 1));
    });
    if (!this.#runner.hasWork) return;
    const { BullQueue } = await import('./bull-queue.ts');
    this.#queues = new JobQueues(
      this.#store.jobs,
      webhooks,
      (name) => new BullQueue(name, redisUrl, link, this.#handle),
    );
  }

  /** Brings in what this node stored in an earlier format, or before it had PostgreSQL. Calls go on meanwhile. */
  async #importOwnFile(): Promise<void> {
    const { dataDir, database, stores = {}, log } = this.#options;
    const importOthers = async (file: Database) => {
      for (const store of [this.recordings, ...Object.values(stores)]) await store.importFrom(file);
    };
    for (;;) {
      try {
        if (database.engine === 'sqlite') await importEntries(database, this.#store, false);
        else await importLocalDatabase(dataDir, this.#store, importOthers, log);
        this.#importing = undefined;
        return;
      } catch (error) {
        if (!this.problem) log.warn({ error: messageOf(error) }, 'Older records cannot be imported yet');
        await sleep(this.problem ? TICK_MS : SWEEP_MS);
      }
    }
  }

  readonly #ingestOutbox = oneAtATime(() => this.#outboxReader.drain((records) => this.store(records)));

  /** Resolves to undefined if the call went on under a later owner, as when this node was frozen. */
  async #withFinalEpoch(record: CallRecord): Promise<CallRecord | undefined> {
    if (!this.#link) return record;
    const { finalEpochOf } = await import('@trunkline/cluster/redis');
    const { endReason: reason, transferTo, meeting } = record;
    const epoch = await finalEpochOf(this.#link, record, { reason, transferTo, meeting } as Ending);
    return epoch === 0 ? undefined : { ...record, epoch: epoch ?? record.epoch };
  }

  async #write(...changes: Changes[]): Promise<void> {
    const pending = await this.#store.write(...changes);
    await this.#queues?.add(pending);
    // SQLite's queries never leave the event loop, which has requests to answer too.
    await yieldToLoop();
  }

  /** Runs each second. A problem is cleared once all the work that was held up succeeds. */
  async #tick(): Promise<void> {
    const { database } = this.#options;
    try {
      await database.check();
      if (this.problem) await database.testWrite();
      await this.#writeOutcomes();
      await this.#ingestOutbox().finally(() => this.#queues?.refill());
      // Another node may have deleted a call whose recording is here.
      const now = Date.now();
      await this.recordings.delete(await this.#store.deletedSince(this.#deletionsSeenUntil - CLOCK_SKEW_MS));
      this.#deletionsSeenUntil = now;
    } catch (error) {
      this.#report(error);
      if (error instanceof StorageError) return;
    }
    this.#problem.clear();
    this.#queues?.setPaused(false);
  }

  async #refresh(): Promise<void> {
    if (this.#importing) await Promise.race([this.#importing, sleep(IMPORT_WAIT_MS)]);
    await this.#ingestOutbox().catch(this.#report);
  }

  readonly #writeOutcomes = oneAtATime(async () => {
    const outcomes = [...this.#outcomes];
    await this.#write(...outcomes);
    this.#outcomes.splice(0, outcomes.length);
  });

  readonly #handle: JobHandler = async (id) => {
    try {
      // An outcome that the store has yet to take may be this job's, which must not be sent again.
      await this.#writeOutcomes();
      const { changes, retryInMs } = await this.#runner.attempt(id);
      this.#outcomes.push(changes);
      await this.#writeOutcomes();
      return retryInMs;
    } catch (error) {
      this.#report(error);
      return error instanceof StorageError ? TICK_MS : SWEEP_MS;
    }
  };

  async #sweep(): Promise<void> {
    const { records } = this.#options;
    if (this.#link) await importRedisEntries(this.#link, this.#store);
    // A record's jobs may not have been imported yet, and they keep it from expiring.
    await this.#importing;
    await this.#store.erasures.expire();
    const now = Date.now();
    const ownTimes = new Map([...tenantRetentions(this.#options)].map(([tenant, ms]) => [tenant, now - ms]));
    for (let full = true; full; await yieldToLoop()) {
      const expired = await this.#store.expire(now - records.retentionMs, BATCH, ownTimes);
      await this.recordings.delete(expired);
      full = expired.length === BATCH;
    }
  }

  async #repeat(everyMs: number, work: () => Promise<void>): Promise<never> {
    for (;;) {
      await work().catch(this.#report);
      await sleep(everyMs);
    }
  }

  /** Only a fault of the outbox or the database is a problem of this node. Bad data would make every node unready. */
  readonly #report = (error: unknown): void => {
    if (error instanceof StorageError) {
      this.#problem.report(error.problem);
      this.#queues?.setPaused(error.problem.kind !== 'outbox');
    } else this.#options.log.error({ error: messageOf(error) }, 'Work on records failed, and will be tried again');
  };
}
