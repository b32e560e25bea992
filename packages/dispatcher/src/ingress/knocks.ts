// The `uws` engine: streams reach workers directly, and each asks here whether to let one in.
import type { UpgradeRequest } from '@trunkline/protocol';
import type { Node } from '../node.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { placeClaimedCall } from './arrival.ts';
import { admitStream, statusOf } from './streams.ts';

export async function answerKnock(node: Node, worker: WorkerProcess, knock: UpgradeRequest): Promise<void> {
  const { upgradeId } = knock;
  // An inherited worker's port may still be named in a token, but it takes no new call.
  const admitted = worker.generation && worker.state !== 'exiting' ? await admitStream(node, knock) : 'unavailable';
  if (typeof admitted === 'string') {
    worker.send({ type: 'refuse_upgrade', upgradeId, status: statusOf(admitted) });
    return;
  }
  const { call, begun, link } = admitted;
  call.knock = { worker, upgradeId };
  placeClaimedCall(node, call, { ...link, close() {} }, Buffer.alloc(0), begun);
}
