import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Logger } from 'pino';

const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 10_000;
const STOP_TIMEOUT_MS = 10_000;

/** Keeps a process that holds no calls running. */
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
    child.once('error', (error) => this.#log.error({ err: error }, `The ${this.#name} process failed`));
    child.once('close', (code, signal) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#log.error(`The ${this.#name} process died (${signal ?? `exit code ${code}`}), and is being started again`);
      const settled = performance.now() - startedAt > MAX_BACKOFF_MS;
      this.#backoffMs = settled ? FIRST_BACKOFF_MS : Math.min(MAX_BACKOFF_MS, 2 * this.#backoffMs);
      this.#retry = setTimeout(() => this.start(), this.#backoffMs);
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
}
