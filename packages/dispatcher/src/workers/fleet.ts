import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { messageOf } from '@trunkline/core/errors';
import type { FromWorker, Reattachment } from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { Generation } from '../generation.ts';
import { HANG_CHECK_MS, HangDetector, sampleMainThread } from './hang-detector.ts';
import { type WorkerEvents, WorkerProcess, type WorkerState } from './worker-process.ts';

const START_TIMEOUT_MS = 120_000;
const EXIT_TIMEOUT_MS = 15_000;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 10_000;
/** A worker that dies sooner after starting than this counts as having failed to start. */
const SETTLED_AFTER_MS = 1000;
/** After a crash a second spare stands by for this long, in case suspects need a worker of their own. */
const EXTRA_SPARE_MS = 30_000;
/** With this much of their cores unused, calls do not feel others being moved, or a process starting. */
export const AMPLE_HEADROOM = 0.5;
/** A retiring worker may keep some calls to their end, and the node must not lack a spare for that long. */
const SPARE_WAIT_MS = 60_000;

interface Supervision {
  /** Set from the moment that the worker is up. */
  hang?: HangDetector;
  readyAt?: number;
  deadline?: NodeJS.Timeout;
  failure?: string;
  /** Set while `startStandby` waits for this worker, which until then is no part of the serving fleet. */
  launch?: { resolve(): void; reject(error: Error): void } | undefined;
}

interface FleetEvents {
  message: [WorkerProcess, FromWorker];
  /** `crashed` is false if it had been told to exit. `killedExternally` means a SIGKILL that was not ours. */
  exit: [worker: WorkerProcess, crashed: boolean, killedExternally: boolean];
  /** A worker has become ready, standby or spare. */
  available: [];
  /** No worker is ready, and one more has failed to start. */
  outage: [];
}

/** Keeps the serving generation's workers and a spare running. Knows nothing of calls. */
export class Fleet extends EventEmitter<FleetEvents> {
  generation: Generation;
  /** While a restart may yet be rolled back, this generation's workers keep running even with no calls. */
  rollbackTo: Generation | undefined;
  readonly #unproven = new WeakSet<Generation>();
  readonly #workers = new Map<WorkerProcess, Supervision>();
  readonly #log: Logger;
  readonly #idPrefix = randomBytes(2).toString('hex');
  readonly #checks = setInterval(() => this.#check(), HANG_CHECK_MS);
  readonly #events: WorkerEvents = {
    message: (worker, message) => this.#onMessage(worker, message),
    exit: (worker, how) => this.#onExit(worker, how),
  };
  #forked = 0;
  #startFailure: string | undefined;
  #replenishing = false;
  #backoffMs = 0;
  #forkAt = 0;
  #extraSpareUntil = 0;
  #sparesWaitUntil = 0;

  constructor(generation: Generation, log: Logger) {
    super();
    this.generation = generation;
    this.#log = log;
  }

  inState(...states: WorkerState[]): WorkerProcess[] {
    return this.all().filter((worker) => states.includes(worker.state));
  }

  all(): WorkerProcess[] {
    return [...this.#workers.keys()];
  }

  /** The share of the serving workers' cores that calls leave unused. */
  get headroom(): number {
    const workers = this.inState('ready', 'standby', 'retiring', 'quarantine');
    const used = workers.reduce((sum, { load }) => sum + load.loopUtilization, 0);
    return Math.max(0, 1 - used / this.generation.workers);
  }

  /** Why there is no worker, if the last one that was started failed to come up. */
  get outage(): string | undefined {
    return this.inState('ready').length === 0 ? this.#startFailure : undefined;
  }

  standbyOf(generation: Generation): WorkerProcess[] {
    return this.inState('standby').filter((worker) => worker.generation === generation);
  }

  /** Starts a generation's workers and makes it the serving one. */
  async launch(generation: Generation): Promise<void> {
    await this.startStandby(generation);
    this.promote(generation);
  }

  /** Starts a generation's workers beside the serving ones; or, if any fails, leaves all as it was. */
  async startStandby(generation: Generation): Promise<void> {
    const missing = generation.workers - this.standbyOf(generation).length;
    const workers = Array.from({ length: missing }, () => this.#fork(generation));
    try {
      await Promise.all(
        workers.map(
          ([, supervision]) => new Promise<void>((resolve, reject) => (supervision.launch = { resolve, reject })),
        ),
      );
      if (workers.some(([worker]) => worker.state !== 'starting' || !this.#workers.has(worker)))
        throw new Error('A new worker died just after starting.');
    } catch (error) {
      for (const [worker] of workers) this.stop(worker);
      throw error;
    }
    for (const [worker, supervision] of workers) {
      supervision.launch = undefined;
      worker.state = 'standby';
    }
    this.emit('available');
  }

  /** Makes `generation` the serving one, on those of its workers that still run. All others retire. */
  promote(generation: Generation): void {
    if (this.#replenishing && this.headroom < AMPLE_HEADROOM) this.#sparesWaitUntil = performance.now() + SPARE_WAIT_MS;
    this.generation = generation;
    for (const worker of this.inState('starting', 'spare')) if (worker.generation !== generation) this.stop(worker);
    for (const worker of this.inState('ready', 'standby', 'quarantine', 'retiring')) worker.state = 'retiring';
    const own = this.inState('retiring').filter((worker) => worker.generation === generation);
    for (const worker of own.slice(-generation.workers)) worker.state = 'ready';
    this.#replenishing = true;
    this.#backoffMs = this.#forkAt = 0;
    this.#startFailure = undefined;
    this.emit('available');
  }

  returnToStandby(worker: WorkerProcess): void {
    if (worker.state === 'retiring') worker.state = 'standby';
  }

  retireStandby(generation: Generation): void {
    for (const worker of this.standbyOf(generation)) worker.state = 'retiring';
  }

  /** The workers of an unproven generation hand back the calls that fail on them. */
  setProven(generation: Generation, proven: boolean): void {
    if (proven) this.#unproven.delete(generation);
    else this.#unproven.add(generation);
    for (const [worker, { hang }] of this.#workers) {
      if (hang && worker.generation === generation) worker.send({ type: 'hand_back_failures', enabled: !proven });
    }
  }

  inherit({ id, pid }: Reattachment, socket: WebSocket): WorkerProcess {
    const worker = WorkerProcess.inherit(id, pid, socket, this.#events);
    this.#workers.set(worker, { hang: new HangDetector(() => sampleMainThread(pid)) });
    return worker;
  }

  /** Takes a worker out of service and fills its place. */
  retire(worker: WorkerProcess): void {
    worker.state = 'retiring';
    this.#replenish();
  }

  /** Tells a worker with no calls to exit. */
  stop(worker: WorkerProcess): void {
    const supervision = this.#workers.get(worker);
    if (!supervision || worker.state === 'exiting') return;
    worker.state = 'exiting';
    if (supervision.hang) worker.send({ type: 'exit' });
    else worker.kill();
    clearTimeout(supervision.deadline);
    supervision.deadline = setTimeout(() => worker.kill(), EXIT_TIMEOUT_MS);
  }

  async close(): Promise<void> {
    clearInterval(this.#checks);
    this.#replenishing = false;
    for (const worker of this.all()) this.stop(worker);
    while (this.#workers.size > 0) await new Promise((resolve) => this.once('exit', resolve));
  }

  kill(): void {
    this.#replenishing = false;
    for (const worker of this.all()) {
      worker.state = 'exiting';
      worker.kill();
    }
  }

  #fork(generation: Generation): [WorkerProcess, Supervision] {
    const worker = WorkerProcess.fork(`${this.#idPrefix}-${++this.#forked}`, generation, this.#events);
    const supervision: Supervision = {
      deadline: setTimeout(() => {
        supervision.failure = `A worker did not start within ${START_TIMEOUT_MS / 1000} s.`;
        worker.kill();
      }, START_TIMEOUT_MS),
    };
    this.#workers.set(worker, supervision);
    return [worker, supervision];
  }

  #onMessage(worker: WorkerProcess, message: FromWorker): void {
    const supervision = this.#workers.get(worker);
    if (!supervision) return;
    supervision.hang?.heard();
    if (message.type === 'heartbeat') worker.load = message.load;
    else if (message.type === 'failed') supervision.failure = message.message;
    else if (message.type === 'ready') this.#onReady(worker, supervision, message.port);
    else this.emit('message', worker, message);
  }

  #onReady(worker: WorkerProcess, supervision: Supervision, port: number | undefined): void {
    if (worker.state !== 'starting') return;
    worker.port = port;
    clearTimeout(supervision.deadline);
    supervision.hang = new HangDetector(() => sampleMainThread(worker.pid));
    supervision.readyAt = performance.now();
    if (worker.generation && this.#unproven.has(worker.generation))
      worker.send({ type: 'hand_back_failures', enabled: true });
    if (supervision.launch) {
      supervision.launch.resolve();
      return;
    }
    worker.state = 'spare';
    this.#startFailure = undefined;
    this.#replenish();
    this.emit('available');
  }

  #onExit(worker: WorkerProcess, how: string): void {
    const supervision = this.#workers.get(worker);
    if (!supervision) return;
    this.#workers.delete(worker);
    clearTimeout(supervision.deadline);
    const crashed = worker.state !== 'exiting';
    const killedExternally = how === 'SIGKILL' && !supervision.failure;
    supervision.launch?.reject(new Error(supervision.failure ?? `A worker stopped while starting (${how}).`));
    if (crashed && !supervision.launch) {
      const { id, pid, callIds } = worker;
      const cause = supervision.failure ?? `A worker died (${how})`;
      this.#log.error({ worker: id, workerPid: pid, calls: callIds.size }, cause);
      this.#noteCrash(supervision.readyAt);
      // A worker that somebody killed says nothing of whether the next can start.
      if (worker.state === 'starting' && !killedExternally) this.#noteStartFailure(cause);
    }
    this.#replenish();
    this.emit('exit', worker, crashed, killedExternally);
  }

  #noteStartFailure(cause: string): void {
    this.#startFailure = cause;
    if (this.outage) this.emit('outage');
  }

  #noteCrash(readyAt: number | undefined): void {
    const now = performance.now();
    const settled = readyAt !== undefined && now - readyAt > SETTLED_AFTER_MS;
    this.#backoffMs = settled ? 0 : Math.min(MAX_BACKOFF_MS, Math.max(FIRST_BACKOFF_MS, 2 * this.#backoffMs));
    // Even after a first crash, calls get to move before a starting process takes their CPU.
    this.#forkAt = now + Math.max(this.#backoffMs, this.inState('spare').length > 0 ? 1000 : 0);
    this.#extraSpareUntil = now + EXTRA_SPARE_MS;
    this.#sparesWaitUntil = 0;
  }

  #check(): void {
    for (const [worker, supervision] of this.#workers) {
      if (worker.state === 'exiting' || !supervision.hang?.isHung()) continue;
      supervision.failure = "A worker's event loop was blocked, so it was killed";
      worker.kill();
    }
    this.#replenish();
  }

  #replenish(): void {
    if (!this.#replenishing) return;
    const now = performance.now();
    const spares = this.inState('spare');
    let vacancies = this.generation.workers - this.inState('ready').length;
    for (const spare of spares.splice(0, Math.max(0, vacancies))) {
      spare.state = 'ready';
      vacancies--;
    }
    const sparesWanted = now < this.#extraSpareUntil ? 2 : 1;
    for (const surplus of spares.splice(sparesWanted)) this.stop(surplus);
    const starting = this.inState('starting').filter((worker) => worker.generation === this.generation).length;
    // Spares start one at a time, and not while a busy node moves calls, so that they take little from those calls.
    const sparesAtOnce = now < this.#sparesWaitUntil && this.inState('retiring').length > 0 ? 0 : 1;
    const wanted = vacancies > 0 ? vacancies : Math.min(sparesAtOnce, sparesWanted - spares.length);
    if (starting >= wanted || now < this.#forkAt) return;
    try {
      this.#fork(this.generation);
    } catch (error) {
      this.#log.error({ err: error }, 'A worker could not be started');
      this.#noteCrash(undefined);
      this.#noteStartFailure(messageOf(error));
    }
  }
}
