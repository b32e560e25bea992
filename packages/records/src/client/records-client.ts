import type { ChildProcess } from 'node:child_process';
import type { StorageProblem } from '@trunkline/database/problem';
import type { RecordingsHealth, RecordingsReport } from '../health.ts';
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
  readonly isBeingRead = this.#method('isBeingRead');
  readonly list = this.#method('list');
  readonly exportPage = this.#method('exportPage');
  readonly report = this.#method('report');
  readonly erase = this.#method('erase');
  readonly delete = this.#method('delete');
  readonly failedWebhooks = this.#method('failedWebhooks');
  readonly replay = this.#method('replay');
  readonly counts = this.#method('counts');
  readonly store = this.#method('store');

  /** As the jobs process last reported it. Absent without S3. */
  recordings: RecordingsHealth | undefined;
  readonly #waiting = new Map<number, { request: RecordRequest; settle: (reply: RecordReply) => void }>();
  readonly #watchdog = new JobsWatchdog();
  #jobs: ChildProcess | undefined;
  #lastId = 0;

  get problem(): StorageProblem | undefined {
    return this.#watchdog.problem;
  }

  /** Call this when each jobs process is forked. Requests that the last process left unanswered are sent again. */
  attach(jobs: ChildProcess): void {
    this.#watchdog.follow(jobs);
    jobs.on('message', (message: JobsMessage | RecordingsReport | null) => {
      // The user's code, which runs there for summaries, may send anything.
      if (message?.type === 'records_reply') this.#waiting.get(message.id)?.settle(message);
      if (message?.type === 'recordings_health' && jobs === this.#jobs) this.recordings = message.health;
      if (message?.type !== 'records_ready') return;
      this.#jobs = jobs;
      for (const { request } of this.#waiting.values()) this.#send(request);
    });
  }

  /**
   * Returns a client for another store of the jobs process. Each of its methods takes at most one argument, which like
   * its result is JSON. A method must be safe to run twice, since a request is repeated if the process dies.
   */
  storeNamed<Methods extends object>(store: string): Methods {
    return new Proxy({} as Methods, {
      // An object with a `then` would be taken for a promise.
      get: (_, method: string) =>
        method === 'then' ? undefined : (argument: unknown) => this.#ask(store, method, argument),
    });
  }

  #method<Name extends keyof RecordService>(method: Name): RecordService[Name] {
    return ((argument: unknown) => this.#ask('records', method, argument)) as RecordService[Name];
  }

  async #ask(store: string, method: string, argument: unknown): Promise<unknown> {
    const request: RecordRequest = { type: 'records_request', id: ++this.#lastId, store, method, argument };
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
