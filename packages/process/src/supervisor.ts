import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Logger } from 'pino';
import { PULSE_MS } from './child.ts';

const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 10_000;
const STOP_TIMEOUT_MS = 10_000;
/** Loading a model blocks its process for seconds. */
const MAX_MISSED_PULSES = 60;

/** Keeps a process that holds no calls running. One that has sent a `pulse` is killed if it stops sending them. */
export class SideProcess {
  readonly #name: string;
  readonly #fork: () => ChildProcess;
  readonly #log: Logger;
  #child: ChildProcess | undefined;
  #backoffMs = FIRST_BACKOFF_MS;
  #retry: NodeJS.Timeout | undefined;

  constructor(name: string, fork: () => ChildProcess, log: Logger) {
    this.#name = name;
    this.#fork = fork;
    this.#log = log;
  }

  start(): ChildProcess {
    const child = this.#fork();
    const startedAt = performance.now();
    this.#child = child;
    child.on('error', (error) => this.#log.error({ err: error }, `The ${this.#name} process failed`));
    this.#watchPulse(child);
    child.once('close', (code, signal) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      // A process exits with 0 to be replaced, and has said why.
      if (code !== 0)
        this.#log.error(
          `The ${this.#name} process died (${signal ?? `exit code ${code}`}), and is being started again`,
        );
      const settled = code === 0 || performance.now() - startedAt > MAX_BACKOFF_MS;
      this.#backoffMs = settled ? FIRST_BACKOFF_MS : Math.min(MAX_BACKOFF_MS, 2 * this.#backoffMs);
      this.#startLater();
    });
    return child;
  }

  async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM'): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    clearTimeout(this.#retry);
    if (!child?.kill(signal)) return;
    const deadline = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    await once(child, 'exit');
    clearTimeout(deadline);
  }

  #startLater(): void {
    this.#retry = setTimeout(() => {
      try {
        this.start();
      } catch (error) {
        this.#log.error({ err: error }, `The ${this.#name} process could not be started`);
        this.#backoffMs = MAX_BACKOFF_MS;
        this.#startLater();
      }
    }, this.#backoffMs);
  }

  /** Counts checks, not time, so that a pause of this process is not held against the child. */
  #watchPulse(child: ChildProcess): void {
    let missed: number | undefined;
    child.on('message', (message) => {
      if (message === 'pulse') missed = 0;
    });
    const checks = setInterval(() => {
      if (missed === undefined || ++missed !== MAX_MISSED_PULSES) return;
      this.#log.error(`The ${this.#name} process stopped answering, so it was killed`);
      child.kill('SIGKILL');
    }, PULSE_MS).unref();
    child.once('close', () => clearInterval(checks));
  }
}
