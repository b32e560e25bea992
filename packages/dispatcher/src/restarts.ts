import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployer } from './generation.ts';
import type { Node } from './node.ts';

const POLL_MS = 50;

export interface RestartResult {
  readonly generation: string;
  readonly movedCalls: number;
  readonly durationMs: number;
}

/** A node's rolling restarts, one at a time. */
export class Restarts {
  underWay = false;
  readonly #node: Node;
  readonly #deployer: Deployer;
  #last: Promise<unknown> = Promise.resolve();

  constructor(node: Node, deployer: Deployer) {
    this.#node = node;
    this.#deployer = deployer;
  }

  /** Resolves once the calls have moved. If the new workers do not start, logs why, rejects and changes nothing. */
  request(): Promise<RestartResult> {
    const restart = this.#last.then(() => this.#run());
    this.#last = restart.catch((error: Error) => this.#node.log.error(`The restart was refused. ${error.message}`));
    return restart;
  }

  async #run(): Promise<RestartResult> {
    const { admission, calls, draining, fleet, log, mover } = this.#node;
    if (!admission.open) throw new Error(`This node is ${draining ? 'draining' : 'still starting'}.`);
    const startedAt = performance.now();
    this.underWay = true;
    try {
      const movedCalls = await this.#deploy();
      while (mover.pending.length > 0 || calls.all().some((call) => call.previousWorker)) await sleep(POLL_MS);
      const durationMs = Math.round(performance.now() - startedAt);
      const result = { generation: fleet.generation.id, movedCalls, durationMs };
      log.info(result, 'Restarted');
      return result;
    } finally {
      this.underWay = false;
    }
  }

  /** Resolves to the number of calls to move, counted before the first of them can have gone. */
  async #deploy(): Promise<number> {
    const { doors, fleet, mover, outbound } = this.#node;
    try {
      const generation = await this.#deployer.prepare();
      doors.checkUnmoved(generation.doors);
      await fleet.launch(generation);
      const moving = mover.pending.length;
      doors.configure(generation.doors);
      await outbound.configure();
      return moving;
    } finally {
      await this.#deployer.settle(fleet.generation);
    }
  }
}
