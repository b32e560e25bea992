import { setTimeout as sleep, setImmediate as yieldToLoop } from 'node:timers/promises';
import type { RedisConfig } from '@trunkline/cluster';
import type { Log } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import { Archive } from '../archive/archive.ts';
import { type Entry, pendingJobs } from '../archive/entry.ts';
import type { Mirror } from '../archive/mirror.ts';
import type { RecordsConfig } from '../config.ts';
import { ProblemLog, RecordsError, type RecordsProblem } from '../health.ts';
import type { CallRecord } from '../record.ts';
import { expireRecordings } from '../recordings.ts';
import type { PageQuery, RecordQuery, RecordService } from '../service.ts';
import { DirectQueue } from './direct-queue.ts';
import { Handler } from './handler.ts';
import { Intake } from './intake.ts';
import type { JobQueue, TicketHandler } from './job.ts';
import { oneAtATime } from './one-at-a-time.ts';
import type { Summarise } from './summariser.ts';

const BATCH = 100;
const POLL_MS = 50;
const TICK_MS = 1_000;
const SWEEP_MS = 30_000;
const RECORDINGS_SWEEP_MS = 3_600_000;
const REDIS_DEADLINE_MS = 3_000;
/** How long a query waits for other nodes' news. A node that has just joined has minutes of it. */
const FRESHNESS_WAIT_MS = 1_000;

export interface JobsOptions {
  readonly dataDir: string;
  readonly redisUrl?: RedisConfig | undefined;
  readonly records: RecordsConfig;
  readonly summarise?: Summarise | undefined;
  readonly log: Log;
}

/** Moves records from the outbox to the archive, to Redis and to the queue, and answers for them. */
export class Keeper implements RecordService {
  readonly #options: JobsOptions;
  readonly #archive: Archive;
  readonly #intake: Intake;
  readonly #handler: Handler;
  readonly #problem: ProblemLog;
  /** The outcomes of attempts, until the archive has them. No attempt starts while there are any. */
  #outcomes: Entry[] = [];
  #mirror: Mirror | undefined;
  #queue: JobQueue | undefined;
  #redisHealthy = () => true;
  #requeued = false;

  constructor(options: JobsOptions) {
    const { dataDir, records, summarise, log } = options;
    this.#options = options;
    this.#archive = new Archive(dataDir);
    this.#intake = new Intake(dataDir, log);
    this.#handler = new Handler(this.#archive, records, summarise, log);
    this.#problem = new ProblemLog(log);
  }

  get problem(): RecordsProblem | undefined {
    return this.#problem.current;
  }

  /** Whether the database file has changed in a way that only a new process can follow. */
  get databaseReplaced(): boolean {
    return this.#archive.replaced;
  }

  async start(): Promise<void> {
    const { dataDir, redisUrl, records } = this.#options;
    if (redisUrl) await this.#joinCluster(redisUrl);
    else if (this.#handler.hasWork) this.#queue = new DirectQueue(this.#handle);
    await this.#intake.watch(() => void (this.problem || this.#advance().catch(this.#report)));
    void this.#repeat(TICK_MS, () => this.#tick());
    void this.#repeat(Math.min(SWEEP_MS, records.retentionMs), () => this.#sweep());
    void this.#repeat(RECORDINGS_SWEEP_MS, () => expireRecordings(dataDir, Date.now() - records.retentionMs));
  }

  /** Stores what the outbox holds, and runs the jobs that are due. Whatever is cut short runs at the next start. */
  async stop(jobsWaitMs: number): Promise<void> {
    const deadline = Date.now() + jobsWaitMs;
    await this.#tick();
    while (
      this.#queue &&
      this.#redisHealthy() &&
      !this.problem &&
      this.#archive.jobs.anyDue() &&
      Date.now() < deadline
    ) {
      await sleep(POLL_MS);
      await this.#tick();
    }
    await this.#queue?.close();
    await this.#tick();
  }

  /** Leaves the database as one file. Nothing can be stored after this. */
  close(): void {
    this.#archive.close();
  }

  async get(callId: string) {
    await this.#freshen();
    return this.#archive.get(callId);
  }

  async list(query: RecordQuery = {}) {
    await this.#freshen();
    return this.#archive.calls.list(query);
  }

  async delete(callId: string) {
    const found = (await this.get(callId)) !== undefined;
    const jobs = this.#archive.jobs.of(callId);
    this.#archive.delete(callId);
    await Promise.all([this.#freshen(), this.#queue?.remove(jobs)]);
    return found;
  }

  async failedWebhooks(query: PageQuery = {}) {
    await this.#freshen();
    return this.#archive.jobs.failedWebhooks(query);
  }

  async replay(webhookId?: string) {
    await this.#freshen();
    const { jobs } = this.#archive;
    const startedAt = Date.now();
    const next = () =>
      webhookId === undefined ? jobs.failedBefore(startedAt, BATCH) : [jobs.get(webhookId) ?? []].flat();
    let count = 0;
    for (let batch = next(); batch[0]?.state === 'failed'; batch = next()) {
      this.#handler.replay(batch);
      count += batch.length;
      await yieldToLoop();
    }
    await this.#freshen();
    return count;
  }

  async counts() {
    return this.#archive.jobs.counts();
  }

  async publish(records: readonly CallRecord[]) {
    return this.#redisHealthy() && this.#publishEntries(await this.#entriesFor(records));
  }

  async #joinCluster(redisUrl: RedisConfig): Promise<void> {
    const { RedisLink } = await import('@trunkline/cluster/redis/link');
    const { Mirror } = await import('../archive/mirror.ts');
    const link = await RedisLink.open(redisUrl, this.#options.log, REDIS_DEADLINE_MS);
    const mirror = new Mirror(this.#archive, link, this.#options.records);
    this.#mirror = mirror;
    this.#redisHealthy = () => link.healthy;
    void this.#repeat(TICK_MS, () => mirror.probe());
    if (!this.#handler.hasWork) return;
    const { BullQueue } = await import('./bull-queue.ts');
    this.#queue = new BullQueue(redisUrl, link, this.#handle);
  }

  readonly #takeIn = oneAtATime(() => this.#intake.empty((records) => this.#keep(records)));

  async #keep(records: readonly CallRecord[]): Promise<void> {
    this.#archive.write(await this.#entriesFor(records));
    await yieldToLoop();
  }

  async #entriesFor(records: readonly CallRecord[]): Promise<Entry[]> {
    const settled = await Promise.all(records.map((record) => this.#mirror?.settle(record) ?? record));
    return settled.flatMap((record) => (record ? this.#handler.entriesFor(record) : []));
  }

  async #publishEntries(entries: readonly Entry[]): Promise<boolean> {
    if (!(await this.#mirror?.publish(entries))) return false;
    await this.#queue?.add(pendingJobs(entries));
    return true;
  }

  /** A job is queued only once Redis has its record, since any node may get it. */
  readonly #share = oneAtATime(async () => {
    if (this.#outcomes.length > 0) this.#archive.write(this.#outcomes);
    this.#outcomes = [];
    for (;;) {
      const jobs = this.#queue ? this.#archive.jobs.toQueue(BATCH) : [];
      if (this.#mirror && !(await this.#mirror.exchange())) return;
      if (jobs.length === 0 || !(await this.#queue?.add(jobs))) return;
      this.#archive.jobs.markQueued(jobs);
      if (jobs.length < BATCH) return;
    }
  });

  async #advance(): Promise<void> {
    await this.#takeIn().finally(this.#share);
  }

  /** Ends a problem once all the work that it held up has succeeded. Until then, Redis gets what waits. */
  async #tick(): Promise<void> {
    try {
      this.#archive.checkpoint();
      if (this.problem) this.#archive.testWrite();
      // The queue of the last process may have ended with it.
      if (!this.#requeued) this.#archive.jobs.requeueDueBefore(Number.MAX_SAFE_INTEGER);
      this.#requeued = true;
      await this.#advance();
    } catch (error) {
      this.#report(error);
      if (error instanceof RecordsError) return this.#publishWaiting();
    }
    this.#problem.clear();
    this.#queue?.setPaused(false);
  }

  async #publishWaiting(): Promise<void> {
    if (!this.#mirror || !this.#redisHealthy()) return;
    if (this.#outcomes.length > 0) await this.#publishEntries(this.#outcomes);
    // A fault of the outbox itself has been reported, or will be once the database works.
    await this.#intake.copy((records) => this.publish(records)).catch(() => {});
  }

  async #freshen(): Promise<void> {
    await this.#takeIn().catch(this.#report);
    await Promise.race([this.#share().catch(this.#report), sleep(FRESHNESS_WAIT_MS)]);
  }

  readonly #handle: TicketHandler = async (ticket) => {
    try {
      // After an outage the queue may be back before the records are, and the ticket would mean nothing here.
      do {
        while (!this.#redisHealthy()) await sleep(POLL_MS);
        await this.#share();
      } while (!this.#redisHealthy());
      const outcome = await this.#handler.attempt(ticket);
      this.#outcomes.push(...outcome);
    } catch (error) {
      this.#report(error);
      if (error instanceof RecordsError) return false;
    }
    await this.#share().catch(this.#report);
    return true;
  };

  async #sweep(): Promise<void> {
    // A ticket is lost when it reaches a node that lacks its record, or when its attempt throws.
    this.#archive.jobs.requeueDueBefore(Date.now() - SWEEP_MS);
    while (this.#archive.expire(Date.now() - this.#options.records.retentionMs, BATCH)) await yieldToLoop();
  }

  async #repeat(everyMs: number, work: () => Promise<void>): Promise<never> {
    for (;;) {
      await work().catch(this.#report);
      await sleep(everyMs);
    }
  }

  /** Only a fault of the outbox or the database is a problem of this node. Bad data would make every node unready. */
  readonly #report = (error: unknown): void => {
    if (error instanceof RecordsError) {
      this.#problem.report(error.problem);
      this.#queue?.setPaused(error.problem.kind !== 'outbox');
    } else this.#options.log.error({ error: messageOf(error) }, 'Work on records failed, and will be tried again');
  };
}
