import type { Log } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';

const REMINDER_MS = 60_000;

export const PROBLEM_KINDS = ['outbox', 'database', 'database_damaged', 'jobs_process'] as const;

/** Something that keeps call records from reaching `records.db`. */
export interface RecordsProblem {
  readonly kind: (typeof PROBLEM_KINDS)[number];
  readonly detail: string;
  readonly fix: string;
}

export interface DiskSpace {
  readonly freeBytes: number;
  readonly sizeBytes: number;
  readonly low: boolean;
}

/** Whether this node can store call records. The waiting counts are 0 while there is no problem. */
export interface RecordsHealth {
  readonly problems: RecordsProblem[];
  readonly waitingInMemory: number;
  readonly waitingInOutbox: number;
  /** The space on the disk that holds the data folder. Absent while the space cannot be measured. */
  readonly disk?: DiskSpace | undefined;
}

/** An error whose remedy is known. */
export class RecordsError extends Error {
  override readonly name = 'RecordsError';
  readonly problem: RecordsProblem;

  constructor(problem: RecordsProblem) {
    super(`${problem.detail} ${problem.fix}`);
    this.problem = problem;
  }
}

const FIXES: [RegExp, string][] = [
  [/ENOSPC|EDQUOT|SQLITE_FULL/, 'Free some space on that disk.'],
  [/EROFS|EACCES|EPERM|SQLITE_READONLY/, "Make it writable for the server's user."],
  [/EMFILE|ENFILE/, 'Raise the limit on open files.'],
];

/** Describes a failure to use `path`, with the likely fix. */
export function problemWith(kind: 'outbox' | 'database', path: string, error: unknown): RecordsProblem {
  if (error instanceof RecordsError) return error.problem;
  const fix = FIXES.find(([codes]) => codes.test(Object(error).code))?.[1];
  const detail = `Records cannot be stored in ${path} (${messageOf(error)}).`;
  return { kind, detail, fix: fix ?? 'Check that path, its disk and its free space.' };
}

/** Holds the current problem. Retries fail every second, so a problem is logged only once a minute. */
export class ProblemLog {
  readonly #log: Log;
  #problem: RecordsProblem | undefined;
  #loggedAt = 0;

  constructor(log: Log) {
    this.#log = log;
  }

  get current(): RecordsProblem | undefined {
    return this.#problem;
  }

  report(problem: RecordsProblem): void {
    const known = problem.kind === this.#problem?.kind && performance.now() < this.#loggedAt + REMINDER_MS;
    this.#problem = problem;
    if (known) return;
    this.#loggedAt = performance.now();
    this.#log.error({ problem: problem.kind }, `${problem.detail} ${problem.fix} Call records wait until then.`);
  }

  clear(): void {
    if (this.#problem) this.#log.info({ problem: this.#problem.kind }, 'Call records are being stored again');
    this.#problem = undefined;
  }
}
