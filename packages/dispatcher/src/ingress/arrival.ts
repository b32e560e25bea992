// The last steps of admission, the same whether a call came by webhook or at a listener.
import type { Link, Refusal, Reservation } from '@trunkline/gateways';
import { ManagedCall } from '../calls/call-state.ts';
import type { Node } from '../node.ts';

/** Makes this node the call's owner. */
export async function claimCall(
  { directory, fleet }: Node,
  { call: info, begun }: Pick<Reservation, 'call' | 'begun'>,
): Promise<ManagedCall | Refusal> {
  const seated = await directory.takeSeats(info.id, fleet.generation.agents.get(info.agent)?.seats ?? []);
  if (!seated && !begun) return 'busy';
  const claimed = await directory.claim(info);
  if (claimed.state === 'ended') {
    directory.disown(info.id);
    return 'unauthorised';
  }
  const call = new ManagedCall(claimed.call);
  call.handover = { cause: claimed.known ? 'reconnect' : undefined, checkpointLost: begun && !claimed.known };
  return call;
}

/** Gives a claimed call to a worker. `unread` was taken from its socket, which is read here no more. */
export function placeClaimedCall(node: Node, call: ManagedCall, link: Link, unread: Buffer, begun: boolean): void {
  call.link = link;
  call.handover = {
    ...call.handover,
    bufferedInput: { socketBytes: unread.toString('base64'), untranscribedAudio: '' },
  };
  node.calls.add(call);
  node.placement.place(call);
  const details = { callId: call.id, gateway: call.info.gateway, agent: call.info.agent, worker: call.worker?.id };
  node.log.info(details, begun ? 'Call resumed' : 'Call started');
}
