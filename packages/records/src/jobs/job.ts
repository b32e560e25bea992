import { createHash } from 'node:crypto';
import type { CallRecord } from '../record.ts';

/** One webhook to send for a record, or without `webhook` its summary to write. */
export interface Job {
  /** The same on every node and at every attempt. */
  readonly id: string;
  readonly callId: string;
  readonly epoch: number;
  readonly endedAt: number;
  readonly webhook?: string | undefined;
  readonly state: 'pending' | 'done' | 'failed';
  /** Rises with every change. */
  readonly step: number;
  readonly attempts: number;
  /** When it is due, or when it ended. */
  readonly at: number;
  readonly error?: string | undefined;
}

/** Names one attempt at a job. It is all that a queue holds, so queues hold nothing that a caller said. */
export type QueuedJob = Pick<Job, 'id' | 'step'>;

export const ticketName = ({ id, step }: QueuedJob): string => `${id}-${step}`;

export const CONCURRENT_JOBS = 32;

/** Never rejects. If it cannot attempt the job, it pauses the queue and resolves to false, and the ticket is put back. */
export type TicketHandler = (ticket: QueuedJob) => Promise<boolean>;

/** Runs each job's handler once the job is due. Adding a ticket that it already holds does nothing. */
export interface JobQueue {
  /** False if they could not be added. */
  add(jobs: readonly Job[]): Promise<boolean>;
  remove(jobs: readonly Job[]): Promise<void>;
  /** While this node is paused, tickets wait or go to other nodes. */
  setPaused(paused: boolean): void;
  /** Starts no more, and resolves when those that run have ended. */
  close(): Promise<void>;
}

export function newJob({ id: callId, epoch, endedAt }: CallRecord, webhook?: string): Job {
  const hash = createHash('sha256')
    .update(JSON.stringify([callId, epoch, webhook]))
    .digest('hex');
  const id = `msg_${hash.slice(0, 32)}`;
  return { id, callId, epoch, endedAt, webhook, state: 'pending', step: 1, attempts: 0, at: Date.now() };
}
