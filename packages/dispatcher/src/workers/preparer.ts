import type { PreparationFailure, PreparationRequest } from '@trunkline/protocol';
import type { Fleet } from './fleet.ts';
import type { WorkerProcess } from './worker-process.ts';

interface Pending {
  readonly worker: WorkerProcess;
  resolve(failure: PreparationFailure | undefined): void;
}

/** Asks workers to prepare for calls, and matches their answers to the requests. */
export class Preparer {
  readonly #pending = new Map<number, Pending>();
  #requests = 0;

  constructor(fleet: Fleet) {
    fleet.on('message', (_worker, message) => {
      if (message.type === 'prepared') this.#settle(message.requestId, message.failure);
    });
    fleet.on('exit', (exited) => {
      for (const [requestId, { worker }] of this.#pending) {
        if (worker === exited) this.#settle(requestId, { message: 'The worker stopped' });
      }
    });
  }

  /** Resolves to undefined once the worker can serve the call, or to the failure. The worker enforces the deadline. */
  prepare(worker: WorkerProcess, request: PreparationRequest): Promise<PreparationFailure | undefined> {
    const requestId = ++this.#requests;
    worker.send({ type: 'prepare', requestId, ...request });
    return new Promise((resolve) => this.#pending.set(requestId, { worker, resolve }));
  }

  #settle(requestId: number, failure: PreparationFailure | undefined): void {
    this.#pending.get(requestId)?.resolve(failure);
    this.#pending.delete(requestId);
  }
}
