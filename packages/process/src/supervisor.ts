import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { backoffMs } from '@trunkline/core';
import type { Logger } from 'pino';
import { HEARTBEAT_MESSAGE, SUPERVISOR_HEARTBEAT_MS } from './child.ts';

const RESTART_BACKOFF = { firstMs: 100, maxMs: 10_000 };
const STOP_TIMEOUT_MS = 10_000;
/** Loading a model blocks its process for seconds. */
const MAX_MISSED_HEARTBEATS = 60;

/**
 * Restarts the jobs or inference process when it exits. A process that has sent a heartbeat is killed if the heartbeats
 * stop.
 */
export class Supervisor {
  readonly #name: string;
  readonly #fork: () => ChildProcess;
  readonly #log: Logger;
  #child: ChildProcess | undefined;
  /** How many times in a row the process has crashed soon after its start. */
  #earlyCrashes = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(name: string, fork: () => ChildProcess, log: Logger) {
    this.#name = name;
    this.#fork = fork;
    this.#log = log;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  start(): ChildProcess {
    const child = this.#fork();
    const startedAt = performance.now();
    this.#child = child;
    child.on('error', (error) => this.#log.error({ err: error }, `The ${this.#name} process failed`));
    this.#watchHeartbeat(child);
    child.once('close', (code, signal) => {
      if (this.#child !== child) return;
      this.#child = undefined;
      // A process that exits with 0 wants to be replaced, and has logged its own reason.
      if (code !== 0)
        this.#log.error(
          `The ${this.#name} process died (${signal ?? `exit code ${code}`}), and is being started again`,
        );
      const crashedEarly = code !== 0 && performance.now() - startedAt <= RESTART_BACKOFF.maxMs;
      this.#earlyCrashes = crashedEarly ? this.#earlyCrashes + 1 : 0;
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
    this.#retry = setTimeout(
      () => {
        try {
          this.start();
        } catch (error) {
          this.#log.error({ err: error }, `The ${this.#name} process could not be started`);
          // A fork fails for lack of memory or descriptors, so the longest delay applies at once.
          this.#earlyCrashes = Number.POSITIVE_INFINITY;
          this.#startLater();
        }
      },
      backoffMs(RESTART_BACKOFF, this.#earlyCrashes),
    );
  }

  /** Counts timer ticks, not elapsed time, so that a stall of the parent does not get the child killed. */
  #watchHeartbeat(child: ChildProcess): void {
    let missed: number | undefined;
    child.on('message', (message) => {
      if (message === HEARTBEAT_MESSAGE) missed = 0;
    });
    const checks = setInterval(() => {
      if (missed === undefined || ++missed !== MAX_MISSED_HEARTBEATS) return;
      this.#log.error(`The ${this.#name} process stopped answering, so it was killed`);
      child.kill('SIGKILL');
    }, SUPERVISOR_HEARTBEAT_MS).unref();
    child.once('close', () => clearInterval(checks));
  }
}
