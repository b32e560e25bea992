import { CONCURRENT_JOBS, type Job, type JobQueue, type QueuedJob, type TicketHandler, ticketName } from './job.ts';

/** The queue of a node that works alone. The archive is what survives a restart. */
export class DirectQueue implements JobQueue {
  readonly #handle: TicketHandler;
  /** Every ticket that waits, is due or runs. */
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #due = new Set<QueuedJob>();
  readonly #running = new Set<Promise<void>>();
  #paused = false;
  #closed = false;

  constructor(handle: TicketHandler) {
    this.#handle = handle;
  }

  async add(jobs: readonly Job[]): Promise<boolean> {
    for (const { id, step, at } of jobs) {
      const ticket = { id, step };
      if (this.#timers.has(ticketName(ticket))) continue;
      const fallDue = () => {
        this.#due.add(ticket);
        this.#startDue();
      };
      this.#timers.set(ticketName(ticket), setTimeout(fallDue, Math.max(0, at - Date.now())));
    }
    return true;
  }

  async remove(jobs: readonly Job[]): Promise<void> {
    for (const name of jobs.map(ticketName)) {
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
    for (const ticket of this.#due) {
      if (this.#closed || this.#paused || this.#running.size >= CONCURRENT_JOBS) return;
      this.#due.delete(ticket);
      const running = this.#handle(ticket).then((attempted) => {
        if (attempted) this.#timers.delete(ticketName(ticket));
        else this.#due.add(ticket);
        this.#running.delete(running);
        this.#startDue();
      });
      this.#running.add(running);
    }
  }
}
