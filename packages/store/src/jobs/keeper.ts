import { setTimeout as sleep, setImmediate as yieldToLoop } from 'node:timers/promises';
import { messageOf } from '@trunkline/conversation/errors';
import { Archive } from '../archive/archive.ts';
import type { Mirror } from '../archive/mirror.ts';
import type { Log } from '../log.ts';
import type { RecordsConfig } from '../records/config.ts';
import type { CallRecord } from '../records/record.ts';
import { expireRecordings } from '../records/recordings.ts';
import type { PageQuery, RecordQuery, RecordService } from '../records/service.ts';
import type { RedisConfig } from '../redis/config.ts';
import { DirectQueue } from './direct-queue.ts';
import { Handler } from './handler.ts';
import { Intake } from './intake.ts';
import type { JobQueue, Ticket } from './job.ts';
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
  #mirror: Mirror | undefined;
  #queue: JobQueue | undefined;
  #redisHealthy = () => true;

  constructor(options: JobsOptions) {
    const { dataDir, records, summarise, log } = options;
    this.#options = options;
    this.#archive = new Archive(dataDir);
    this.#intake = new Intake(dataDir, log);
    this.#handler = new Handler(this.#archive, records, summarise, log);
  }

  async start(): Promise<void> {
    const { dataDir, redisUrl, records } = this.#options;
    if (redisUrl) await this.#joinCluster(redisUrl);
    else if (this.#handler.hasWork) this.#queue = new DirectQueue(this.#handle);
    this.#archive.jobs.requeueDueBefore(Number.MAX_SAFE_INTEGER);
    this.#intake.watch(() => void this.#advance().catch(this.#report));
    void this.#repeat(TICK_MS, () => this.#advance());
    void this.#repeat(Math.min(SWEEP_MS, records.retentionMs), () => this.#sweep());
    void this.#repeat(RECORDINGS_SWEEP_MS, () => expireRecordings(dataDir, Date.now() - records.retentionMs));
  }

  /** Stores what the outbox holds, and runs the jobs that are due. Whatever is cut short runs at the next start. */
  async stop(jobsWaitMs: number): Promise<void> {
    await this.#advance();
    const deadline = Date.now() + jobsWaitMs;
    while (this.#queue && this.#redisHealthy() && this.#archive.jobs.anyDue() && Date.now() < deadline) {
      await sleep(POLL_MS);
      await this.#advance();
    }
    await this.#queue?.close();
    await this.#share();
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

  async #joinCluster(redisUrl: RedisConfig): Promise<void> {
    const { RedisLink } = await import('../redis/link.ts');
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
    const settled = await Promise.all(records.map((record) => this.#mirror?.settle(record) ?? record));
    this.#archive.write(settled.flatMap((record) => (record ? this.#handler.entriesFor(record) : [])));
    await yieldToLoop();
  }

  /** A job is queued only once Redis has its record, since any node may get it. */
  readonly #share = oneAtATime(async () => {
    for (;;) {
      const jobs = this.#queue ? this.#archive.jobs.toQueue(BATCH) : [];
      if (this.#mirror && !(await this.#mirror.exchange())) return;
      if (jobs.length === 0 || !(await this.#queue?.add(jobs))) return;
      this.#archive.jobs.markQueued(jobs);
      if (jobs.length < BATCH) return;
    }
  });

  async #advance(): Promise<void> {
    await this.#takeIn();
    await this.#share();
  }

  async #freshen(): Promise<void> {
    await this.#takeIn().catch(this.#report);
    await Promise.race([this.#share().catch(this.#report), sleep(FRESHNESS_WAIT_MS)]);
  }

  readonly #handle = async (ticket: Ticket): Promise<void> => {
    try {
      // After an outage the queue may be back before the records are, and the ticket would mean nothing here.
      do {
        while (!this.#redisHealthy()) await sleep(POLL_MS);
        await this.#share();
      } while (!this.#redisHealthy());
      await this.#handler.handle(ticket);
      await this.#share();
    } catch (error) {
      this.#report(error);
    }
  };

  async #sweep(): Promise<void> {
    // A ticket is lost when it reaches a node that lacks its record, or when storing its outcome fails.
    this.#archive.jobs.requeueDueBefore(Date.now() - SWEEP_MS);
    while (this.#archive.expire(Date.now() - this.#options.records.retentionMs, BATCH)) await yieldToLoop();
  }

  async #repeat(everyMs: number, work: () => Promise<void>): Promise<never> {
    for (;;) {
      await work().catch(this.#report);
      await sleep(everyMs);
    }
  }

  readonly #report = (error: unknown): void => {
    this.#options.log.error({ error: messageOf(error) }, 'Work on records failed, and will be tried again');
  };
}
