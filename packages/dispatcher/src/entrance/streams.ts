import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { GatewayControl, Refusal } from '@trunkline/gateways';
import { stopReading } from '@trunkline/protocol';
import type { HeldCall } from '../calls/held-call.ts';
import type { Node } from '../node.ts';
import { claimCall, startCall } from './arrival.ts';
import { type OpenedTicket, openTicket, streamUrl } from './tickets.ts';
import { acceptUpgrade, closeAfterUpgrade, refuseUpgrade } from './upgrade.ts';

const STREAM_PATH = /^\/(\w+)\/stream\/([\w-]+)\/?$/;

function authenticate(
  control: GatewayControl,
  gateway: string,
  token: string,
  request: IncomingMessage,
): OpenedTicket | undefined {
  const ticket = openTicket(token, control.secret, 'stream');
  if (ticket?.call.gateway !== gateway) return undefined;
  return control.allowsStream({ url: streamUrl(ticket, token), headers: request.headers }) ? ticket : undefined;
}

/** A call under way goes over the cap, and holds up a drain, only if no other node has room. */
function takeSeat({ admission, directory, draining }: Node, { call, begun, attempt }: OpenedTicket): boolean {
  const elsewhere = directory.peers().some((peer) => peer.freeSeats > 0) && (draining || attempt === 0);
  return admission.hold(call.id, begun && !elsewhere);
}

async function admit(node: Node, ticket: OpenedTicket): Promise<HeldCall | Refusal> {
  await node.untilStarted();
  // The token is still unspent here, so a proxy may try it on the next node.
  if (!takeSeat(node, ticket)) return node.draining ? 'unavailable' : 'busy';
  try {
    if (!(await node.directory.spendToken(ticket.tokenId, ticket.validForMs))) return 'unauthorised';
    return await claimCall(node, ticket);
  } finally {
    // Not before the call is pinned, or its seat would be free for a moment.
    setImmediate(() => node.admission.release(ticket.call.id));
  }
}

/** Answers a gateway's WebSocket upgrade, and passes the socket on unread. */
export async function receiveStream(node: Node, request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
  stopReading(socket);
  socket.on('error', () => socket.destroy());
  const [, gateway = '', token = ''] = STREAM_PATH.exec(request.url ?? '') ?? [];
  const control = node.fleet.generation.gateways.get(gateway);
  const key = request.headers['sec-websocket-key'];
  if (!control) return refuseUpgrade(socket, 404);
  if (key === undefined || request.headers['sec-websocket-version'] !== '13') return refuseUpgrade(socket, 400);

  const ticket = authenticate(control, gateway, token, request);
  const call = ticket ? await admit(node, ticket) : 'unauthorised';
  if (typeof call === 'string') {
    // A gateway refused for want of room asks again, and is counted if that fails too.
    if (call === 'unauthorised') node.metrics.refused(call);
    const code = control.closeCodes?.[call];
    return code ? closeAfterUpgrade(socket, key, code) : refuseUpgrade(socket, call === 'unauthorised' ? 403 : 503);
  }
  acceptUpgrade(socket, key);
  startCall(node, call, { socket, close: () => socket.destroy() }, head, ticket?.begun ?? false);
}
