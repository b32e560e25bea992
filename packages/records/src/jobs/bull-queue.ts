import type { RedisConfig } from '@trunkline/cluster';
import type { RedisLink } from '@trunkline/cluster/redis';
import { connect, keys } from '@trunkline/cluster/redis';
import { type Job as BullJob, Queue, WaitingError, Worker } from 'bullmq';
import { CONCURRENT_JOBS, type Job, type JobHandler, type JobQueue, type QueuedJob, queueIdOf } from './job.ts';

const NAME = 'after-call';
/** A dead node's job goes to another node after one to two of these. */
const LOCK_MS = 15_000;

/** The queue that a cluster shares: each attempt runs on one node, whichever is free. */
export class BullQueue implements JobQueue {
  readonly #link: RedisLink;
  readonly #queue: Queue<QueuedJob>;
  readonly #worker: Worker<QueuedJob>;

  constructor(config: RedisConfig, link: RedisLink, handle: JobHandler) {
    // The version check runs once, and would leave the queue broken for good if Redis left during it.
    const options = { prefix: keys.queue, skipVersionCheck: true };
    this.#link = link;
    this.#queue = new Queue(NAME, {
      ...options,
      connection: link.redis,
      streams: { events: { maxLen: 100 } },
      // The store keeps the outcome, and each retry is queued as a new job.
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    });
    const connection = connect(config, { maxRetriesPerRequest: null });
    const run = async (job: BullJob<QueuedJob>, token?: string) => {
      if (await handle(job.data)) return;
      await job.moveToWait(token);
      throw new WaitingError();
    };
    this.#worker = new Worker<QueuedJob>(NAME, run, {
      ...options,
      connection,
      concurrency: CONCURRENT_JOBS,
      lockDuration: LOCK_MS,
      stalledInterval: LOCK_MS,
      runRetryDelay: 1_000,
    });
    // The link reports an outage once, whereas these emitters would report each attempt to reconnect.
    const ignore = () => {};
    connection.on('error', ignore);
    this.#queue.on('error', ignore);
    this.#worker.on('error', ignore);
  }

  async add(jobs: readonly Job[]): Promise<boolean> {
    const queued = jobs.map(({ id, step, webhook, at }) => ({
      name: webhook ? 'webhook' : 'summary',
      data: { id, step },
      opts: { jobId: queueIdOf({ id, step }), delay: Math.max(0, at - Date.now()) },
    }));
    return (await this.#link.attempt(() => this.#queue.addBulk(queued))) !== undefined;
  }

  async remove(jobs: readonly Job[]): Promise<void> {
    await this.#link.attempt(() => Promise.all(jobs.map((job) => this.#queue.remove(queueIdOf(job)))));
  }

  setPaused(paused: boolean): void {
    if (paused !== this.#worker.isPaused()) void (paused ? this.#worker.pause(true) : this.#worker.resume());
  }

  close(): Promise<void> {
    return this.#worker.close(!this.#link.healthy);
  }
}
