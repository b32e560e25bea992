import type { EndHookRequest } from '@trunkline/protocol';
import type { Fleet } from '../workers/fleet.ts';
import type { CallTable } from './call-table.ts';

/** Asks a worker to run the agent's end hook for each call that ended while no worker had it. */
export class EndHooks {
  readonly #fleet: Fleet;
  readonly #waiting = new Set<EndHookRequest>();

  constructor(fleet: Fleet, calls: CallTable) {
    this.#fleet = fleet;
    calls.on('endHookNeeded', this.#send);
    fleet.on('available', () => [...this.#waiting].forEach(this.#send));
  }

  get allSent(): boolean {
    return this.#waiting.size === 0;
  }

  readonly #send = (request: EndHookRequest): void => {
    // The hook of a call that crashed a worker may crash another, so the hook runs on a spare, which has no calls.
    const workers = this.#fleet.inState(request.ending.reason === 'crashed_worker' ? 'spare' : 'ready');
    const worker = workers[Math.floor(Math.random() * workers.length)];
    worker?.send(request);
    if (worker) this.#waiting.delete(request);
    else this.#waiting.add(request);
  };
}
