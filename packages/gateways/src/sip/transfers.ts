import {
  bridge,
  type Destination,
  isSuccess,
  parseAddress,
  parseUri,
  type SipCall,
  type UserAgent,
  userOf,
} from '@trunkline/sip';
import type { Logger } from 'pino';
import { uriFor } from './addressing.ts';
import type { Partings } from './link.ts';

const RING_MS = 45_000;
const NO_BRIDGE = "One side hung up, or would not take the other's audio";

export interface Exchange {
  readonly agent: UserAgent;
  readonly log: Logger;
  /** Where numbers are called, if anywhere. */
  trunkUrl(): string | undefined;
  destinationOf(uri: string, from: string): Destination;
}

/** Hands calls on from the agent to somebody else. */
export class Transfers implements Partings {
  readonly #exchange: Exchange;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  async transfer(call: SipCall, target: string, signal: AbortSignal): Promise<string | undefined> {
    const failure = await this.#refer(call, target, signal).catch((error: Error) => error.message);
    if (failure !== undefined) this.#warn(call, failure);
    return failure;
  }

  async connect(caller: SipCall, person: SipCall): Promise<string | undefined> {
    if (await bridge(caller, person)) return undefined;
    this.#warn(caller, NO_BRIDGE);
    return NO_BRIDGE;
  }

  async #refer(call: SipCall, target: string, signal: AbortSignal): Promise<string | undefined> {
    const { remote, target: contact } = call.state.dialog;
    const peer = parseAddress(remote).uri;
    const uri = uriFor(target, this.#exchange.trunkUrl() ?? (parseUri(peer) ? peer : contact));
    if (!uri) return 'Its target is neither a number nor a SIP address';
    const outcome = await call.refer(uri);
    if (isSuccess(outcome)) {
      void call.hangUp();
      return undefined;
    }
    const reachable = uriFor(target, this.#exchange.trunkUrl());
    if (outcome.tried || !reachable) return `REFER got ${outcome.status} ${outcome.reason}`;
    return this.#dialFor(call, this.#exchange.destinationOf(reachable, userOf(peer)), signal);
  }

  /** Many trunks take no REFER. We then call the target ourselves, offering it the caller's audio. */
  async #dialFor(call: SipCall, destination: Destination, signal: AbortSignal): Promise<string | undefined> {
    if (!call.terms || call.over) return 'The caller is gone';
    const { address, port, codec, eventType } = call.terms;
    const ringing = new AbortController();
    const timer = setTimeout(() => ringing.abort(), RING_MS).unref();
    const { call: person, response } = await this.#exchange.agent.dial({
      ...destination,
      media: { address, port, eventType, codecs: [codec] },
      signal: AbortSignal.any([ringing.signal, signal]),
    });
    clearTimeout(timer);
    if (!person) return `REFER was refused, and calling the target got ${response.status} ${response.reason}`;
    return (await bridge(call, person)) ? undefined : NO_BRIDGE;
  }

  #warn(call: SipCall, why: string): void {
    this.#exchange.log.warn({ sipCallId: call.state.dialog.callId }, `A transfer failed. ${why}`);
  }
}
