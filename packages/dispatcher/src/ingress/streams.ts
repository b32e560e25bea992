import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { type GatewayControl, type Link, NO_WEBHOOK_PARAMS, type Refusal } from '@trunkline/gateways';
import { stopReading } from '@trunkline/protocol';
import type { ManagedCall } from '../calls/call-state.ts';
import { acceptUpgrade, closeAfterUpgrade, refuseUpgrade } from '../http/upgrade.ts';
import type { Node } from '../node.ts';
import { claimCall, placeClaimedCall } from './arrival.ts';
import { isTooLarge } from './ingress.ts';
import { type OpenedToken, openToken, streamUrl } from './tokens.ts';

const STREAM_PATH = /^\/(\w+)\/stream(?:\/([\w-]+))?\/?(?:\?(.*))?$/;

/** An upgrade request, at the public port or at a worker's own. `url` is the path. */
export interface StreamRequest {
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly address: string;
}

function controlFor({ fleet }: Node, url: string): GatewayControl | undefined {
  return fleet.generation.gateways.get(STREAM_PATH.exec(url)?.[1] ?? '');
}

/** A gateway whose socket has a fixed address brings its token in the query. */
function tokenIn(url: string): string | null {
  const [, , token, query] = STREAM_PATH.exec(url) ?? [];
  return token ?? new URLSearchParams(query).get('token');
}

function authenticate(node: Node, { url, headers, address }: StreamRequest, token: string): OpenedToken | undefined {
  const [, gateway] = STREAM_PATH.exec(url) ?? [];
  const control = controlFor(node, url);
  const claims = control && openToken(token, control.secret, 'stream');
  if (!claims || claims.call.gateway !== gateway) return undefined;
  return control.allowsStream({ url: streamUrl(claims, token), headers, address }) ? claims : undefined;
}

/** A call under way goes over the cap, and holds up a drain, only if no other node has room. */
function takeSeat({ admission, directory, draining }: Node, { call, begun, attempt }: OpenedToken): boolean {
  const elsewhere = directory.peers().some((peer) => peer.freeSeats > 0) && (draining || attempt === 0);
  return admission.hold(call.id, begun && !elsewhere);
}

async function admit(node: Node, claims: OpenedToken): Promise<ManagedCall | Refusal> {
  await node.untilStarted();
  // The token is still unspent here, so a proxy may try it on the next node.
  if (!takeSeat(node, claims)) return node.draining ? 'unavailable' : 'busy';
  try {
    if (!(await node.directory.spendToken(claims.tokenId, claims.validForMs))) return 'unauthorised';
    return await claimCall(node, claims);
  } finally {
    // Not before the call is pinned, or its seat would be free for a moment.
    setImmediate(() => node.admission.release(claims.call.id));
  }
}

/** A stream with no token, from a gateway that has asked no webhook. */
async function admitUnannounced(node: Node, request: StreamRequest): Promise<ManagedCall | Refusal> {
  const [, gateway = ''] = STREAM_PATH.exec(request.url) ?? [];
  const offer = controlFor(node, request.url)?.readUpgrade?.({ ...request, url: node.publicUrl + request.url });
  if (!offer || isTooLarge(offer)) return 'unauthorised';
  await node.untilStarted();
  const { reception } = node;
  const call = reception.newCall(gateway, offer, undefined);
  if (!call) return 'no_such_agent';
  const seat = await reception.seatHere(call, false);
  if (seat.kind !== 'seat') return node.draining ? 'unavailable' : 'busy';
  return claimCall(node, seat).finally(() => setImmediate(() => node.admission.release(call.id)));
}

export async function admitStream(
  node: Node,
  request: StreamRequest,
): Promise<{ call: ManagedCall; begun: boolean; link: Pick<Link, 'mediaParams' | 'reconnects'> } | Refusal> {
  const token = tokenIn(request.url);
  const claims = token === null ? undefined : authenticate(node, request, token);
  const call = claims
    ? await admit(node, claims)
    : token === null
      ? await admitUnannounced(node, request)
      : 'unauthorised';
  // A gateway refused for want of room asks again, and is counted if that fails too.
  if (call === 'unauthorised' || call === 'no_such_agent') node.metrics.refused(call);
  if (typeof call === 'string') return call;
  return {
    call,
    begun: claims?.begun ?? false,
    link: claims ? {} : { mediaParams: NO_WEBHOOK_PARAMS, reconnects: false },
  };
}

export function statusOf(refusal: Refusal): number {
  return { unauthorised: 403, no_such_agent: 404, busy: 503, unavailable: 503 }[refusal];
}

/** Answers a gateway's WebSocket upgrade, and passes the socket on unread. */
export async function receiveStream(node: Node, request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
  stopReading(socket);
  socket.on('error', () => socket.destroy());
  const { url = '', headers } = request;
  const control = controlFor(node, url);
  const key = headers['sec-websocket-key'];
  if (!control) return refuseUpgrade(socket, 404);
  if (key === undefined || headers['sec-websocket-version'] !== '13') return refuseUpgrade(socket, 400);

  const admitted = await admitStream(node, { url, headers, address: socket.remoteAddress ?? '' });
  if (typeof admitted === 'string') {
    const code = control.closeCodes?.[admitted];
    return code ? closeAfterUpgrade(socket, key, code) : refuseUpgrade(socket, statusOf(admitted));
  }
  acceptUpgrade(socket, key, headers['sec-websocket-protocol']);
  placeClaimedCall(
    node,
    admitted.call,
    { ...admitted.link, socket, close: () => socket.destroy() },
    head,
    admitted.begun,
  );
}
