import { randomUUID } from 'node:crypto';
import type { CallInfo, Ending } from '@trunkline/core';
import type { CallOffer, CallRejection, GatewayControl, Reservation, WebhookAnswer } from '@trunkline/gateways';
import { SEAT_HOLD_MS } from '../calls/admission.ts';
import type { Node } from '../node.ts';
import { agentAnswering } from './agent-choice.ts';
import { type CallToken, sealToken, streamUrl } from './tokens.ts';

/** A gateway that is back this soon never got its stream going. */
const QUICK_RETURN_MS = 3000;
/** Past any gateway's wait for a handshake. */
const SLOW_RETURN_MS = 30_000;
const MAX_QUICK_RETURNS = 8;
/** Parameters travel in the stream's URL, which gateways and proxies keep short. */
export const MAX_OFFER_BYTES = 2048;

export function isTooLarge(offer: CallOffer): boolean {
  return Buffer.byteLength(JSON.stringify(offer)) > MAX_OFFER_BYTES;
}

type Request = Pick<CallToken, 'call' | 'begun' | 'attempt'>;

/** What a gateway that comes back to an ended call is told. */
export function afterEnding({ transferTo, meeting }: Ending): CallRejection {
  if (meeting) return { kind: 'hang_up', meeting };
  return transferTo === undefined ? { kind: 'hang_up' } : { kind: 'dial', number: transferTo };
}

/** Decides what a gateway that brings a call is told. */
export class Reception {
  readonly #node: Node;

  constructor(node: Node) {
    this.#node = node;
  }

  /** Undefined if there is no such agent. */
  newCall(gateway: string, offer: CallOffer, requestedAgent: string | undefined): CallInfo | undefined {
    const { agents } = this.#node.fleet.generation;
    const agent = offer.agent ?? requestedAgent ?? agentAnswering(offer.to, agents);
    if (!agents.has(agent)) return undefined;
    const { from, to, parameters } = offer;
    return { id: offer.callId || randomUUID(), gateway, agent, from, to, parameters, startedAt: Date.now() };
  }

  answer(control: GatewayControl, call: CallInfo): Promise<WebhookAnswer> {
    return this.#seat(control, { call, begun: false, attempt: 0 });
  }

  /** For a gateway that asks about a call under one id, before its stream and after. */
  async answerNamed(control: GatewayControl, call: CallInfo): Promise<WebhookAnswer> {
    const status = await this.#node.directory.status(call.id);
    if (status.state === 'ended') return afterEnding(status.ending);
    if (status.state !== 'live') return this.answer(control, call);
    const { node: _owner, ...known } = status.call;
    return this.#seat(control, { call: known, begun: true, attempt: 0 });
  }

  /** The gateway's stream has closed, or was refused, and it asks what to do next. */
  async resume(control: GatewayControl, claims: CallToken): Promise<WebhookAnswer> {
    const status = await this.#node.directory.status(claims.call.id);
    if (status.state === 'ended') return afterEnding(status.ending);
    const awayMs = Date.now() - claims.issuedAt;
    // A directory that has been there all along would know of the call if its stream had ever opened.
    const lookUpFailed = status.state === 'unknown' && status.lookUpFailed;
    const witnessed = this.#node.directory.healthy && !lookUpFailed && performance.timeOrigin < claims.issuedAt;
    const begun = claims.begun || status.state === 'live' || awayMs > (witnessed ? SLOW_RETURN_MS : QUICK_RETURN_MS);
    const attempt = begun && awayMs > QUICK_RETURN_MS ? 0 : claims.attempt + 1;
    if (attempt > MAX_QUICK_RETURNS) return begun ? { kind: 'hang_up' } : this.#overflow('full');
    return this.#seat(control, { call: claims.call, begun, attempt });
  }

  /** For a call that has come to this very node. If another has room it is refused, for its proxy to try the next. */
  async seatHere(call: CallInfo, begun: boolean): Promise<Reservation | CallRejection> {
    const elsewhere = this.#peerWithRoom() !== undefined;
    const held = this.#node.admission.hold(call.id, begun && !elsewhere);
    if (!held && elsewhere) return { kind: 'refuse', why: 'unavailable' };
    if (held && (begun || (await this.#takeClusterSeats(call)))) return { kind: 'seat', call, begun };
    const answer = this.#overflow(held ? 'limit' : this.#node.draining ? 'draining' : 'full');
    // Another webhook is of no use to a gateway that has none.
    return answer.kind === 'redirect' ? { kind: 'refuse', why: this.#node.draining ? 'unavailable' : 'busy' } : answer;
  }

  async #seat(control: GatewayControl, request: Request): Promise<WebhookAnswer> {
    const { call, begun } = request;
    this.#node.calls.expectBack(call.id);
    const baseUrl = this.#node.admission.hold(call.id) ? this.#ownUrl(control, call) : this.#peerWithRoom();
    // A call under way is never turned away: it goes over the cap, or holds up a drain.
    if (begun) return this.#stream(control, request, baseUrl ?? this.#node.publicUrl);
    if (baseUrl === undefined) return this.#overflow(this.#node.draining ? 'draining' : 'full');
    return (await this.#takeClusterSeats(call)) ? this.#stream(control, request, baseUrl) : this.#overflow('limit');
  }

  /** A call on a worker's own port moves only by reconnecting, and a page may connect only to its own origin. */
  #ownUrl({ reconnects, callLink }: GatewayControl, { id }: CallInfo): string {
    const { fleet, placement, publicUrl } = this.#node;
    const port = reconnects && !callLink ? placement.portFor(id) : undefined;
    return (port !== undefined && fleet.generation.workerUrl?.(port)) || publicUrl;
  }

  async #takeClusterSeats({ id, agent }: CallInfo): Promise<boolean> {
    const { admission, directory, fleet } = this.#node;
    const seated = await directory.takeSeats(id, fleet.generation.agents.get(agent)?.seats ?? [], SEAT_HOLD_MS);
    if (!seated) admission.release(id);
    return seated;
  }

  /** A node with no address of its own is left for the load balancer to find. */
  #peerWithRoom(): string | undefined {
    const peers = this.#node.directory.peers().filter((peer) => peer.freeSeats > 0);
    // Chosen in proportion to their room, so that a burst does not all go to one.
    let seat = Math.random() * peers.reduce((sum, peer) => sum + peer.freeSeats, 0);
    for (const peer of peers) {
      seat -= peer.freeSeats;
      if (seat < 0) return peer.url ?? this.#node.publicUrl;
    }
    return undefined;
  }

  #stream({ secret }: GatewayControl, request: Request, baseUrl: string): WebhookAnswer {
    const claims: CallToken = { ...request, baseUrl, issuedAt: Date.now() };
    const { gateway } = request.call;
    return {
      kind: 'stream',
      url: streamUrl(claims, sealToken(claims, secret, 'stream')),
      resumeUrl: `${this.#node.publicUrl}/${gateway}/resume/${sealToken(claims, secret, 'resume')}`,
    };
  }

  #overflow(reason: 'full' | 'draining' | 'limit'): Exclude<WebhookAnswer, { kind: 'stream' }> {
    const { overflow } = this.#node.fleet.generation;
    this.#node.metrics.refused(reason);
    if (!overflow) return { kind: 'refuse', why: reason === 'draining' ? 'unavailable' : 'busy' };
    return 'url' in overflow ? { kind: 'redirect', url: overflow.url } : { kind: 'dial', number: overflow.number };
  }
}
