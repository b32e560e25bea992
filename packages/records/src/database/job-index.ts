import type { Job } from '../jobs/job.ts';
import type { FailedWebhook, JobCounts, Page, PageQuery } from '../service.ts';
import type { Database } from './database.ts';
import { pageOf, readCursor } from './paging.ts';

/** The jobs that are pending or have failed, and whether a queue has been told of each. */
export class JobIndex {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The node that writes a job queues it. */
  put(job: Job, writtenHere: boolean): void {
    if (job.state === 'done') {
      this.#database.run('DELETE FROM jobs WHERE id = ?', job.id);
      return;
    }
    const queued = writtenHere && job.state === 'pending' ? 0 : 1;
    const columns = [job.id, job.callId, job.state, job.at, queued, JSON.stringify(job)];
    this.#database.run('INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?)', ...columns);
  }

  removeAllOf(callId: string): void {
    this.#database.run('DELETE FROM jobs WHERE callId = ?', callId);
  }

  get(id: string): Job | undefined {
    return this.#select('id = ?', id)[0];
  }

  of(callId: string): Job[] {
    return this.#select('callId = ?', callId);
  }

  toQueue(count: number): Job[] {
    return this.#select(`queued = 0 ORDER BY at LIMIT ${count}`);
  }

  markQueued(jobs: readonly Job[]): void {
    this.#database.transaction(() => {
      for (const job of jobs)
        this.#database.run('UPDATE jobs SET queued = 1 WHERE id = ? AND job = ?', job.id, JSON.stringify(job));
    });
  }

  /** Marks overdue jobs to be queued again, in case the queue has lost them. */
  requeueDueBefore(time: number): void {
    this.#database.run("UPDATE jobs SET queued = 0 WHERE state = 'pending' AND at < ? AND queued = 1", time);
  }

  anyDue(): boolean {
    return this.#select("state = 'pending' AND at <= ? LIMIT 1", Date.now()).length > 0;
  }

  failedBefore(time: number, count: number): Job[] {
    return this.#select(`state = 'failed' AND at <= ? LIMIT ${count}`, time);
  }

  failedWebhooks({ cursor, limit }: PageQuery): Page<FailedWebhook> {
    const { below, id } = readCursor(cursor);
    const sql = "state = 'failed' AND (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT CAST(? AS INTEGER)";
    return pageOf(
      limit,
      (count) => this.#select(sql, below, id, count),
      ({ id, callId, webhook = '', attempts, error = '', at }) => ({
        item: { id, callId, webhook, attempts, error, failedAt: at },
        cursor: `${at}.${id}`,
      }),
    );
  }

  counts(): JobCounts {
    const count = (state: Job['state']) =>
      this.#database.first<{ n: number }>('SELECT count(*) AS n FROM jobs WHERE state = ?', state)?.n ?? 0;
    return { pendingJobs: count('pending'), failedWebhooks: count('failed') };
  }

  #select(where: string, ...values: (string | number)[]): Job[] {
    const rows = this.#database.all<{ job: string }>(`SELECT job FROM jobs WHERE ${where}`, ...values);
    return rows.map(({ job }) => JSON.parse(job));
  }
}
