import type { EndHookRequest } from '@trunkline/protocol';
import type { Fleet } from '../workers/fleet.ts';
import type { CallTable } from './call-table.ts';

/** Has some worker run the end hook of each call that ended on none. */
export class EndHooks {
  readonly #fleet: Fleet;
  readonly #waiting = new Set<EndHookRequest>();

  constructor(fleet: Fleet, calls: CallTable) {
    this.#fleet = fleet;
    calls.on('lost', this.#send);
    fleet.on('available', () => [...this.#waiting].forEach(this.#send));
  }

  get allSent(): boolean {
    return this.#waiting.size === 0;
  }

  readonly #send = (lost: EndHookRequest): void => {
    // Its code may crash one more worker, so that must be one with no calls.
    const workers = this.#fleet.inState(lost.ending.reason === 'crashed_worker' ? 'spare' : 'ready');
    const worker = workers[Math.floor(Math.random() * workers.length)];
    worker?.send(lost);
    if (worker) this.#waiting.delete(lost);
    else this.#waiting.add(lost);
  };
}
