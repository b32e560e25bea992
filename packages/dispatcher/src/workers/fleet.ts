import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { backoffMs } from '@trunkline/core';
import { type FromWorker, readProcessStat } from '@trunkline/protocol';
import type { Logger } from 'pino';
import type { Generation } from '../generation.ts';
import { CallCap } from './call-cap.ts';
import { HANG_CHECK_MS, HangDetector } from './hang-detector.ts';
import {
  type ChannelEvents,
  ipcChannel,
  type WorkerChannel,
  WorkerProcess,
  type WorkerState,
  type WorkerStatus,
} from './worker-process.ts';

const START_TIMEOUT_MS = 120_000;
const EXIT_TIMEOUT_MS = 15_000;
const RESTART_BACKOFF = { firstMs: 100, maxMs: 10_000 };
const NO_LOAD = { loopLagMs: 0, poolBacklogMs: 0, loopUtilization: 0, cpu: 0, unbuffered: false, memoryBytes: 0 };
/** A worker that dies sooner after starting than this counts as having failed to start. */
const SETTLED_AFTER_MS = 1000;
/** After a crash a second spare is kept for this long, in case some calls need a quarantine worker. */
const EXTRA_SPARE_MS = 30_000;
/** With this share of the workers' cores unused, moving calls or starting a process delays no other call. */
export const AMPLE_HEADROOM = 0.5;
/** A retiring worker may keep some calls to their end, and the node must not lack a spare for that long. */
const SPARE_WAIT_MS = 120_000;
/** After the last calls have moved, the jobs process starts and the new workers compile their code. */
const SPARE_AFTER_MOVES_MS = 10_000;
/** With fewer calls, whatever keeps the workers busy is likely to pass. */
const BUSY_CALLS = 40;
const KEPT_CRASHES = 5;

interface Supervision extends WorkerStatus {
  /** Set once the worker has reported that it is ready. */
  hang?: HangDetector;
  readyAt?: number;
  deadline?: NodeJS.Timeout;
  failure?: string;
  /** Set while `startStandby` waits for this worker, which until then is not part of the serving fleet. */
  launch?: { resolve(): void; reject(error: Error): void } | undefined;
}

interface FleetEvents {
  message: [WorkerProcess, FromWorker];
  /** `crashed` is false if the worker was told to exit. `killedExternally` means a SIGKILL from another process. */
  exit: [worker: WorkerProcess, crashed: boolean, killedExternally: boolean];
  /** A worker has become ready, standby or spare. */
  available: [];
  /** No worker is ready, and one more has failed to start. */
  outage: [];
}

/** Keeps the serving generation's workers and a spare running. Only this class changes a worker's state. */
export class Fleet extends EventEmitter<FleetEvents> {
  generation: Generation;
  /** While a restart may yet be rolled back, this generation's workers keep running even with no calls. */
  rollbackTo: Generation | undefined;
  /** The latest workers that died or hung, the most recent first. */
  crashes: readonly { at: number; worker: string; calls: number; cause: string }[] = [];
  readonly cap = new CallCap();
  readonly #unproven = new WeakSet<Generation>();
  readonly #workers = new Map<WorkerProcess, Supervision>();
  readonly #log: Logger;
  readonly #idPrefix = randomBytes(2).toString('hex');
  readonly #checks = setInterval(() => this.#check(), HANG_CHECK_MS);
  #forked = 0;
  #lastStartFailed = false;
  #replenishing = false;
  #failedStarts = 0;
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

  /** The workers that hold calls or may be given one. */
  active(): WorkerProcess[] {
    return this.inState('ready', 'standby', 'quarantine', 'retiring', 'inherited');
  }

  /** The most calls that a worker takes now. */
  get callsPerWorker(): number {
    const { maxCallsPerWorker, measuresCap } = this.generation;
    return measuresCap ? Math.min(maxCallsPerWorker, this.cap.calls) : maxCallsPerWorker;
  }

  /** The share of the serving workers' cores that calls leave unused. */
  get headroom(): number {
    const workers = this.inState('ready', 'standby', 'retiring', 'quarantine');
    const used = workers.reduce((sum, { load }) => sum + load.loopUtilization, 0);
    return Math.max(0, 1 - used / this.generation.workers);
  }

  /** Many calls leave so little CPU that a starting process could delay them. */
  get busy(): boolean {
    const calls = this.all().reduce((sum, { callIds }) => sum + callIds.size, 0);
    return calls >= BUSY_CALLS && this.headroom < AMPLE_HEADROOM;
  }

  /** Whether no worker is ready, and the last one that was started failed to come up. */
  get outage(): boolean {
    return this.#lastStartFailed && this.inState('ready').length === 0;
  }

  standbyOf(generation: Generation): WorkerProcess[] {
    return this.inState('standby').filter((worker) => worker.generation === generation);
  }

  /** Starts a generation's workers and makes it the serving one. */
  async launch(generation: Generation): Promise<void> {
    await this.startStandby(generation);
    this.promote(generation);
  }

  /** Starts a generation's workers beside the serving ones. If any fails to start, all of the new ones are stopped. */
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
      this.#setState(worker, 'standby');
    }
    this.emit('available');
  }

  /** Makes `generation` the serving one, on those of its workers that still run. All others retire. */
  promote(generation: Generation): void {
    if (this.#replenishing && this.busy) this.#sparesWaitUntil = performance.now() + SPARE_WAIT_MS;
    this.generation = generation;
    for (const worker of this.inState('starting', 'spare')) if (worker.generation !== generation) this.stop(worker);
    for (const worker of this.inState('ready', 'standby', 'quarantine', 'retiring')) this.#setState(worker, 'retiring');
    const own = this.inState('retiring').filter((worker) => worker.generation === generation);
    for (const worker of own.slice(-generation.workers)) this.#setState(worker, 'ready');
    this.#replenishing = true;
    this.#failedStarts = this.#forkAt = 0;
    this.#lastStartFailed = false;
    this.emit('available');
  }

  returnToStandby(worker: WorkerProcess): void {
    if (worker.state === 'retiring') this.#setState(worker, 'standby');
  }

  retireStandby(generation: Generation): void {
    for (const worker of this.standbyOf(generation)) this.#setState(worker, 'retiring');
  }

  /** The workers of an unproven generation hand back the calls that fail on them. */
  setProven(generation: Generation, proven: boolean): void {
    if (proven) this.#unproven.delete(generation);
    else this.#unproven.add(generation);
    for (const [worker, { hang }] of this.#workers) {
      if (hang && worker.generation === generation) worker.send({ type: 'hand_back_failures', enabled: !proven });
    }
  }

  /** Supervises a worker that outlived the previous dispatcher. */
  inherit(id: string, open: (events: ChannelEvents) => WorkerChannel): WorkerProcess {
    const [worker, supervision] = this.#add(id, undefined, open);
    supervision.hang = new HangDetector(() => readProcessStat(worker.pid, worker.pid));
    return worker;
  }

  /** Sets a spare aside for calls that may be crashing workers. If the spare survives `forMs`, it retires. */
  quarantine(spare: WorkerProcess, forMs: number): void {
    this.#setState(spare, 'quarantine');
    setTimeout(() => spare.state === 'quarantine' && this.retire(spare), forMs).unref();
  }

  /** Takes a worker out of service and fills its place. */
  retire(worker: WorkerProcess): void {
    this.#setState(worker, 'retiring');
    this.#replenish();
  }

  /** Tells a worker with no calls to exit. */
  stop(worker: WorkerProcess): void {
    const supervision = this.#workers.get(worker);
    if (!supervision || worker.state === 'exiting') return;
    this.#setState(worker, 'exiting');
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
      this.#setState(worker, 'exiting');
      worker.kill();
    }
  }

  #setState(worker: WorkerProcess, state: WorkerState): void {
    const supervision = this.#workers.get(worker);
    if (supervision) supervision.state = state;
  }

  #add(
    id: string,
    generation: Generation | undefined,
    open: (events: ChannelEvents) => WorkerChannel,
  ): [WorkerProcess, Supervision] {
    const supervision: Supervision = { state: generation ? 'starting' : 'inherited', load: NO_LOAD };
    const channel = open({
      // The user's code may send messages of its own over the same channel.
      batch: (messages) => {
        if (!Array.isArray(messages)) return;
        for (const message of messages) if (typeof message?.type === 'string') this.#onMessage(worker, message);
      },
      exit: (how) => this.#onExit(worker, how),
    });
    const worker = new WorkerProcess(id, generation, supervision, channel);
    this.#workers.set(worker, supervision);
    return [worker, supervision];
  }

  #fork(generation: Generation): [WorkerProcess, Supervision] {
    const id = `${this.#idPrefix}-${++this.#forked}`;
    const [worker, supervision] = this.#add(id, generation, (events) => ipcChannel(generation.forkWorker(id), events));
    supervision.deadline = setTimeout(() => {
      supervision.failure = `A worker did not start within ${START_TIMEOUT_MS / 1000} s.`;
      worker.kill();
    }, START_TIMEOUT_MS);
    return [worker, supervision];
  }

  #onMessage(worker: WorkerProcess, message: FromWorker): void {
    const supervision = this.#workers.get(worker);
    if (!supervision) return;
    supervision.hang?.reset();
    if (message.type === 'heartbeat') supervision.load = message.load;
    else if (message.type === 'failed') supervision.failure = message.message;
    else if (message.type === 'ready') this.#onReady(worker, supervision, message.port);
    else this.emit('message', worker, message);
  }

  #onReady(worker: WorkerProcess, supervision: Supervision, port: number | undefined): void {
    if (worker.state !== 'starting') return;
    supervision.port = port;
    clearTimeout(supervision.deadline);
    supervision.hang = new HangDetector(() => readProcessStat(worker.pid, worker.pid));
    supervision.readyAt = performance.now();
    if (worker.generation && this.#unproven.has(worker.generation))
      worker.send({ type: 'hand_back_failures', enabled: true });
    if (supervision.launch) {
      supervision.launch.resolve();
      return;
    }
    this.#setState(worker, 'spare');
    this.#lastStartFailed = false;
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
      this.crashes = [{ at: Date.now(), worker: id, calls: callIds.size, cause }, ...this.crashes].slice(
        0,
        KEPT_CRASHES,
      );
      this.#noteCrash(supervision.readyAt);
      // A kill from outside is no sign that the next worker will fail to start.
      if (worker.state === 'starting' && !killedExternally) this.#noteStartFailure();
    }
    this.#replenish();
    this.emit('exit', worker, crashed, killedExternally);
  }

  #noteStartFailure(): void {
    this.#lastStartFailed = true;
    if (this.outage) this.emit('outage');
  }

  #noteCrash(readyAt: number | undefined): void {
    const now = performance.now();
    const settled = readyAt !== undefined && now - readyAt > SETTLED_AFTER_MS;
    this.#failedStarts = settled ? 0 : this.#failedStarts + 1;
    const delayMs = settled ? 0 : backoffMs(RESTART_BACKOFF, this.#failedStarts - 1);
    // Even after a first crash, calls get to move before a starting process takes their CPU.
    this.#forkAt = now + Math.max(delayMs, this.inState('spare').length > 0 ? 1000 : 0);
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
      this.#setState(spare, 'ready');
      vacancies--;
    }
    const sparesWanted = now < this.#extraSpareUntil ? 2 : 1;
    for (const surplus of spares.splice(sparesWanted)) this.stop(surplus);
    const starting = this.inState('starting').filter((worker) => worker.generation === this.generation).length;
    // Spares start one at a time, and not while a busy node moves calls, because a starting process uses much CPU.
    if (this.inState('retiring').length === 0)
      this.#sparesWaitUntil = Math.min(this.#sparesWaitUntil, now + SPARE_AFTER_MOVES_MS);
    const sparesAtOnce = now < this.#sparesWaitUntil ? 0 : 1;
    const wanted = vacancies > 0 ? vacancies : Math.min(sparesAtOnce, sparesWanted - spares.length);
    if (starting >= wanted || now < this.#forkAt) return;
    try {
      this.#fork(this.generation);
    } catch (error) {
      this.#log.error({ err: error }, 'A worker could not be started');
      this.#noteCrash(undefined);
      this.#noteStartFailure();
    }
  }
}
