import type { LostCall } from '@trunkline/protocol';
import type { Fleet } from '../workers/fleet.ts';
import type { CallTable } from './call-table.ts';

/** Has some worker run the end hook of each call that ended on none. */
export function delegateEndHooks(fleet: Fleet, calls: CallTable): void {
  const waiting = new Set<LostCall>();
  const send = (lost: LostCall) => {
    // Its code may crash one more worker, so that must be one with no calls.
    const workers = fleet.inState(lost.ending.reason === 'crashed_worker' ? 'spare' : 'ready');
    const worker = workers[Math.floor(Math.random() * workers.length)];
    worker?.send(lost);
    if (worker) waiting.delete(lost);
    else waiting.add(lost);
  };
  calls.on('lost', send);
  fleet.on('available', () => [...waiting].forEach(send));
}
