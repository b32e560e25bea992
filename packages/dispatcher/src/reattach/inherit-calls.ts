import { setTimeout as sleep } from 'node:timers/promises';
import type { Directory } from '@trunkline/cluster';
import type { Reattachment } from '@trunkline/protocol';
import type { Logger } from 'pino';
import { ManagedCall } from '../calls/call-state.ts';
import type { CallTable } from '../calls/call-table.ts';
import type { Generation } from '../generation.ts';
import type { GatewayListeners } from '../ingress/listeners.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';

/** Time for every other inherited worker to report, in case one had already adopted a released call. */
const ROLL_CALL_MS = 1000;

interface Node {
  readonly calls: CallTable;
  readonly directory: Directory;
  readonly listeners: GatewayListeners;
  readonly generation: Generation;
  readonly log: Logger;
}

/** Takes up the calls of a worker that outlived the last dispatcher. */
export function inheritCalls(worker: WorkerProcess, reunion: Reattachment, node: Node): void {
  for (const parcel of reunion.calls) {
    (parcel.released ? settleReleased : inheritCall)(worker, parcel, node).catch((error: unknown) =>
      node.log.error({ callId: parcel.info.id, err: error }, 'An inherited call was not wholly taken over'),
    );
  }
}

type Parcel = Reattachment['calls'][number];

async function inheritCall(worker: WorkerProcess, parcel: Parcel, node: Node): Promise<ManagedCall | undefined> {
  const { calls, directory, listeners, generation } = node;
  const call = new ManagedCall(parcel);
  if ((calls.get(call.id)?.epoch ?? 0) > call.epoch) {
    worker.send({ type: 'drop', callId: call.id, disconnect: true });
    return undefined;
  }
  calls.add(call);
  call.pin(worker);
  call.enter('live');
  if (parcel.mediaParams !== undefined) {
    const events = calls.linkEventsOf(call);
    call.link = listeners.get(call.info.gateway)?.recover(parcel.mediaParams, events);
    events.changed();
  }
  if (!(await directory.reclaim(call))) {
    calls.evict(call);
    return undefined;
  }
  await directory.takeSeats(call.id, generation.agents.get(call.info.agent)?.seats ?? []);
  worker.send({ type: 'saved', callId: call.id, sequence: Number.MAX_SAFE_INTEGER, owned: true });
  if (parcel.ending) await calls.end(call, parcel.ending, 'worker');
  return call;
}

/** The last dispatcher died while moving this call. If nobody adopted it, its gateway must reconnect. */
async function settleReleased(worker: WorkerProcess, parcel: Parcel, node: Node): Promise<void> {
  const callId = parcel.info.id;
  worker.callIds.add(callId);
  await sleep(ROLL_CALL_MS);
  worker.callIds.delete(callId);
  if (node.calls.get(callId)) {
    worker.send({ type: 'drop', callId, disconnect: false });
    return;
  }
  const call = await inheritCall(worker, parcel, node);
  if (call) node.calls.disconnect(call);
}
