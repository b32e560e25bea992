import type { ChildProcess } from 'node:child_process';
import type { RecordsProblem } from './health.ts';
import { HEALTH_REPORT_MS, type JobsMessage } from './service.ts';

/** One crash is mended within a second or two, and is no reason to send calls elsewhere. */
const DEATHS_IN_A_LOOP = 3;
/** A process that has run for this long has ended a loop. */
const SETTLED_MS = 5_000;
const SILENT_MS = 20_000;

/** Knows what the newest jobs process last reported, and whether it keeps dying or has fallen silent. */
export class JobsWatch {
  #newest: ChildProcess | undefined;
  #reported: RecordsProblem | undefined;
  #heardAt: number | undefined;
  #deaths = 0;
  #lastDeath = '';

  get problem(): RecordsProblem | undefined {
    const down = (what: string): RecordsProblem => ({
      kind: 'jobs_process',
      detail: `The jobs process, which stores call records and sends webhooks, ${what}.`,
      fix: 'The server\'s log says why, in its lines with "process":"jobs".',
    });
    if (this.#deaths >= DEATHS_IN_A_LOOP) return down(`has died ${this.#deaths} times in a row (${this.#lastDeath})`);
    const silentMs = this.#heardAt === undefined ? 0 : performance.now() - this.#heardAt;
    return silentMs > SILENT_MS ? down(`has not answered for ${Math.round(silentMs / 1_000)} s`) : this.#reported;
  }

  follow(jobs: ChildProcess): void {
    this.#newest = jobs;
    this.#heardAt ??= performance.now();
    let reports = 0;
    jobs.on('message', (message: JobsMessage | null) => {
      if (message?.type !== 'records_health' || jobs !== this.#newest) return;
      this.#heardAt = performance.now();
      this.#reported = message.problem;
      if (++reports * HEALTH_REPORT_MS >= SETTLED_MS) this.#deaths = 0;
    });
    jobs.once('close', (code, signal) => {
      if (code === 0 || jobs !== this.#newest) return;
      this.#deaths++;
      this.#lastDeath = signal ?? `exit code ${code}`;
    });
  }
}
