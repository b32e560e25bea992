import type { CallAdmission, CallOffer, CallRejection, ClaimedCall, Reservation } from '@trunkline/gateways';
import { stopReading } from '@trunkline/protocol';
import type { Node } from '../node.ts';
import { claimCall, placeClaimedCall } from './arrival.ts';
import { afterEnding } from './ingress.ts';

/** Admits the calls that come to one listener. */
export function deskFor(node: Node, gateway: string): CallAdmission {
  const { reception } = node;

  async function reserve(offer: CallOffer, callId?: string): Promise<Reservation | CallRejection> {
    await node.untilStarted();
    const status = callId === undefined ? undefined : await node.directory.status(callId);
    if (status?.state === 'ended') return afterEnding(status.ending);
    if (status?.state === 'live') {
      const { node: _owner, ...call } = status.call;
      return call.gateway === gateway ? reception.seatHere(call, true) : { kind: 'refuse', why: 'unauthorised' };
    }
    const call = reception.newCall(gateway, offer, undefined);
    if (call) return reception.seatHere({ ...call, id: callId ?? call.id }, false);
    node.metrics.refused('no_such_agent');
    return { kind: 'refuse', why: 'no_such_agent' };
  }

  async function claim(reservation: Pick<Reservation, 'call' | 'begun'>): Promise<ClaimedCall | undefined> {
    const call = await claimCall(node, reservation);
    // Not before the call is pinned, or its seat would be free for a moment.
    setImmediate(() => node.admission.release(reservation.call.id));
    if (typeof call === 'string') return undefined;
    return {
      connect(link, unread = Buffer.alloc(0)) {
        if (link.socket) stopReading(link.socket);
        placeClaimedCall(node, call, link, unread, reservation.begun);
        return node.calls.linkEventsOf(call);
      },
      abandon: () => void node.calls.finish(call, { reason: 'caller_hung_up' }),
    };
  }

  return {
    log: node.log,
    get accepting() {
      return node.admission.open;
    },
    untilStarted: () => node.untilStarted(),
    hasAgent: (name) => node.fleet.generation.agents.has(name),
    refused(address) {
      node.metrics.refused('unauthorised');
      node.log.debug({ gateway, address }, 'A peer was refused');
    },
    reserve,
    claim,
  };
}
