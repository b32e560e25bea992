import { setTimeout as sleep } from 'node:timers/promises';
import type { CallEvent } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import type { PreparationFailure } from '@trunkline/protocol';
import type { ManagedCall } from '../calls/call-state.ts';
import type { Generation } from '../generation.ts';
import type { Node } from '../node.ts';
import { until } from '../until.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';

const CANARY_CALLS = 3;
/** If none of the first calls has had an answer in this time, their callers are silent and the rest move too. */
const CANARY_WATCH_MS = 5000;
const MAX_FAILURES = 3;
const PROBE_RETRY_MS = 1000;
/** Some providers count new connections by the minute, so a rate limit is given longer than that to lift. */
const RATE_LIMIT_WAIT_MS = 75_000;
/** Calls that take longer to go back still do, after the command has returned. */
const ROLLBACK_WAIT_MS = 30_000;

export type RolloutParts = Pick<Node, 'calls' | 'listeners' | 'draining' | 'fleet' | 'mover' | 'outbound'>;

/**
 * Replaces the serving generation in steps, and undoes them all at the first failure: start the new workers, probe the
 * providers that changed, move a few calls and watch them, give new calls to the new workers, and move the rest.
 */
export class Rollout {
  readonly from: Generation;
  readonly to: Generation;
  readonly #node: RolloutParts;
  /** They serve the calls that fail on `from`, and go on doing so if this rollout is undone. */
  readonly #fallbackWorkers: readonly WorkerProcess[];
  /** For each of the first calls to move, the old worker that holds provider connections ready for its return. */
  readonly #rollbackTargets = new Map<ManagedCall, WorkerProcess>();
  #failure: string | undefined;
  #answered = false;
  #rateLimitedSince: number | undefined;

  constructor(node: RolloutParts, to: Generation) {
    this.#node = node;
    this.from = node.fleet.generation;
    this.to = to;
    this.#fallbackWorkers = node.fleet.inState('standby');
  }

  /** Resolves to the number of calls that were to move, once they have. Rejects once they are back. */
  async run(): Promise<number> {
    const { calls, fleet, mover } = this.#node;
    fleet.setProven(this.to, false);
    await fleet.startStandby(this.to);
    fleet.rollbackTo = this.from;
    // First, so that a dead worker's calls are not given to its own generation.
    fleet.prependListener('exit', this.#onExit);
    calls.on('progress', this.#onProgress).on('released', this.#onReleased);
    mover.on('prepared', this.#onPrepared).reset();
    try {
      await this.#probeChangedAgents();
      const moving = mover.movableTo(this.to).length;
      await this.#moveCanaries();
      if (this.#node.draining) throw new Error('This node is draining.');
      fleet.promote(this.to);
      await this.#configure();
      await this.#until(() => this.#allMoved);
      return moving;
    } catch (error) {
      this.fail(messageOf(error));
      await this.#configure();
      await until(() => this.#allMoved, ROLLBACK_WAIT_MS);
      throw new Error(`${this.#failure} The restart was undone, and generation ${this.from.id} still serves.`);
    } finally {
      fleet.rollbackTo = undefined;
      fleet.off('exit', this.#onExit);
      calls.off('progress', this.#onProgress).off('released', this.#onReleased);
      this.#releaseRollbackTargets();
      mover.off('prepared', this.#onPrepared);
    }
  }

  /** Gives the node back to the old generation at once, so that a call which failed can be placed there. */
  fail(cause: string): void {
    const { fleet, mover } = this.#node;
    if (this.#failure !== undefined) return;
    this.#failure = /[.!?]$/.test(cause) ? cause : `${cause}.`;
    mover.canary = undefined;
    mover.reset();
    if (fleet.generation === this.to) fleet.promote(this.from);
    else fleet.retireStandby(this.to);
    for (const worker of this.#fallbackWorkers) fleet.returnToStandby(worker);
  }

  /** A call has failed on the new code. Its next worker is the one that is ready for it, if there is one. */
  takeBack(call: ManagedCall, failure: string): void {
    this.fail(`A call failed on the new code: ${failure}`);
    call.target = this.#rollbackTargets.get(call);
  }

  get #allMoved(): boolean {
    const { calls, mover } = this.#node;
    return mover.pending.length === 0 && !calls.all().some((call) => call.previousWorker);
  }

  /** An agent whose providers are as they were is left out, so that one vendor's outage does not block every restart. */
  async #probeChangedAgents(): Promise<void> {
    for (const [name, { providerLists, providersFingerprint }] of this.to.agents) {
      if (providerLists && providersFingerprint !== this.from.agents.get(name)?.providersFingerprint)
        await this.#probe(name);
    }
  }

  async #probe(agent: string): Promise<void> {
    const { fleet, mover } = this.#node;
    const info = { id: 'probe', gateway: '', agent, from: '', to: '', parameters: {}, startedAt: Date.now() };
    for (let failures = 0; ; ) {
      const [worker] = fleet.standbyOf(this.to);
      if (this.#failure || !worker) throw new Error(this.#failure ?? 'The new workers have stopped.');
      const failure = await mover.preparer.prepare(worker, { info, probe: true });
      worker.send({ type: 'cancel_preparation', callId: info.id });
      if (failure && !failure.rateLimited) failures++;
      if (this.#isFinalFailure(failure, failures))
        throw new Error(`Agent ${agent} cannot serve a call: ${failure?.message}`);
      if (!failure) return;
      await sleep(Math.min(RATE_LIMIT_WAIT_MS, Math.max(PROBE_RETRY_MS, failure.retryAfterMs ?? 0)));
    }
  }

  async #moveCanaries(): Promise<void> {
    const { calls, fleet, mover } = this.#node;
    const moved = () => fleet.standbyOf(this.to).flatMap((worker) => calls.onWorker(worker)).length;
    const noneLeft = () => mover.movableTo(this.to).length === 0;
    mover.canary = { generation: this.to, calls: CANARY_CALLS };
    await this.#until(() => moved() > 0 || noneLeft());
    const watchUntil = performance.now() + CANARY_WATCH_MS;
    await this.#until(() => this.#answered || noneLeft() || performance.now() > watchUntil);
    mover.canary = undefined;
    this.#releaseRollbackTargets();
  }

  #releaseRollbackTargets(): void {
    for (const [call, worker] of this.#rollbackTargets) {
      if (call.worker !== worker && call.target !== worker)
        worker.send({ type: 'cancel_preparation', callId: call.id });
    }
    this.#rollbackTargets.clear();
  }

  async #configure(): Promise<void> {
    const { listeners, fleet, outbound } = this.#node;
    listeners.configure(fleet.generation.listeners);
    await outbound.configure();
  }

  async #until(done: () => boolean): Promise<void> {
    await until(() => this.#failure !== undefined || done(), Number.POSITIVE_INFINITY);
    if (this.#failure !== undefined) throw new Error(this.#failure);
  }

  #isFinalFailure(failure: PreparationFailure | undefined, failures: number): boolean {
    if (!failure) {
      this.#rateLimitedSince = undefined;
      return false;
    }
    if (!failure.rateLimited) return failure.fatal === true || failures >= MAX_FAILURES;
    this.#rateLimitedSince ??= performance.now();
    return performance.now() - this.#rateLimitedSince > RATE_LIMIT_WAIT_MS;
  }

  readonly #onPrepared = (target: WorkerProcess, failure: PreparationFailure | undefined, failures: number): void => {
    if (target.generation !== this.to || !this.#isFinalFailure(failure, failures)) return;
    const hint = failure?.rateLimited ? ", as a move needs room under each provider's limits" : '';
    this.fail(`A call could not be moved${hint}: ${failure?.message}`);
  };

  /** A provider that has begun to refuse connections must not keep the first calls from going back. */
  readonly #onReleased = (call: ManagedCall): void => {
    const { mover } = this.#node;
    const { info, checkpoint, line, previousWorker } = call;
    if (!mover.canary || !previousWorker || call.leavingNode) return;
    this.#rollbackTargets.set(call, previousWorker);
    void mover.preparer.prepare(previousWorker, { info, checkpoint, line, probe: false });
  };

  readonly #onProgress = (call: ManagedCall, events: readonly CallEvent[]): void => {
    this.#answered ||= call.worker?.generation === this.to && events.some(({ type }) => type === 'turn');
  };

  /** Once the generation serves, a worker that somebody kills is replaced like any other. */
  readonly #onExit = (worker: WorkerProcess, crashed: boolean, killedExternally: boolean): void => {
    if (crashed && worker.generation === this.to && (worker.state === 'standby' || !killedExternally))
      this.fail('A new worker died or hung. The log says how.');
  };
}
