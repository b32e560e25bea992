import { CONCURRENT_JOBS, type Job, type JobHandler, type JobQueue, type QueuedJob, queueIdOf } from './job.ts';

/** The in-memory queue of a node without Redis. After a restart the jobs are queued again from the store. */
export class LocalQueue implements JobQueue {
  readonly #handle: JobHandler;
  /** A timer for every job that is waiting, due or running. */
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #due = new Set<QueuedJob>();
  readonly #running = new Set<Promise<void>>();
  #paused = false;
  #closed = false;

  constructor(handle: JobHandler) {
    this.#handle = handle;
  }

  async add(jobs: readonly Job[]): Promise<boolean> {
    for (const { id, step, at } of jobs) {
      const queued = { id, step };
      if (this.#timers.has(queueIdOf(queued))) continue;
      const fallDue = () => {
        this.#due.add(queued);
        this.#startDue();
      };
      this.#timers.set(queueIdOf(queued), setTimeout(fallDue, Math.max(0, at - Date.now())));
    }
    return true;
  }

  async remove(jobs: readonly Job[]): Promise<void> {
    for (const name of jobs.map(queueIdOf)) {
      clearTimeout(this.#timers.get(name));
      this.#timers.delete(name);
    }
  }

  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.#startDue();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#running);
  }

  #startDue(): void {
    for (const queued of this.#due) {
      if (this.#closed || this.#paused || this.#running.size >= CONCURRENT_JOBS) return;
      this.#due.delete(queued);
      const running = this.#handle(queued).then((attempted) => {
        if (attempted) this.#timers.delete(queueIdOf(queued));
        else this.#due.add(queued);
        this.#running.delete(running);
        this.#startDue();
      });
      this.#running.add(running);
    }
  }
}
