import type { ChildProcess } from 'node:child_process';
import type { RecordsProblem } from '../health.ts';
import {
  type JobsMessage,
  RecordQueryError,
  type RecordReply,
  type RecordRequest,
  type RecordService,
} from '../service.ts';
import { JobsWatchdog } from './jobs-watchdog.ts';

const ANSWER_DEADLINE_MS = 10_000;

/** The dispatcher's client for the jobs process, where queries run so that no search blocks the dispatcher. */
export class RecordsClient implements RecordService {
  readonly get = this.#method('get');
  readonly list = this.#method('list');
  readonly delete = this.#method('delete');
  readonly failedWebhooks = this.#method('failedWebhooks');
  readonly replay = this.#method('replay');
  readonly counts = this.#method('counts');
  readonly publish = this.#method('publish');

  readonly #waiting = new Map<number, { request: RecordRequest; settle: (reply: RecordReply) => void }>();
  readonly #watchdog = new JobsWatchdog();
  #jobs: ChildProcess | undefined;
  #lastId = 0;

  get problem(): RecordsProblem | undefined {
    return this.#watchdog.problem;
  }

  /** Call this when each jobs process is forked. Requests that the last process left unanswered are sent again. */
  attach(jobs: ChildProcess): void {
    this.#watchdog.follow(jobs);
    jobs.on('message', (message: JobsMessage | null) => {
      // The user's code, which runs there for summaries, may send anything.
      if (message?.type === 'records_reply') this.#waiting.get(message.id)?.settle(message);
      if (message?.type !== 'records_ready') return;
      this.#jobs = jobs;
      for (const { request } of this.#waiting.values()) this.#send(request);
    });
  }

  #method<Name extends keyof RecordService>(method: Name): RecordService[Name] {
    return ((argument: unknown) => this.#ask(method, argument)) as RecordService[Name];
  }

  async #ask(method: keyof RecordService, argument: unknown): Promise<unknown> {
    const request: RecordRequest = { type: 'records_request', id: ++this.#lastId, method, argument };
    const { result, error } = await new Promise<Partial<RecordReply>>((resolve) => {
      const settle = (reply: Partial<RecordReply>) => {
        clearTimeout(timer);
        this.#waiting.delete(request.id);
        resolve(reply);
      };
      const late = { message: 'The jobs process, which keeps the records, did not answer', badQuery: false };
      const timer = setTimeout(() => settle({ error: late }), ANSWER_DEADLINE_MS).unref();
      this.#waiting.set(request.id, { request, settle });
      this.#send(request);
    });
    if (error) throw error.badQuery ? new RecordQueryError(error.message) : new Error(error.message);
    return result;
  }

  #send(request: RecordRequest): void {
    // A failure means that the process has died, and its successor will be asked.
    this.#jobs?.send(request, () => {});
  }
}
