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

export interface Exchange {
  readonly agent: UserAgent;
  readonly log: Logger;
  /** Where numbers are called, if anywhere. */
  trunkUrl(): string | undefined;
  destinationOf(uri: string, from: string): Destination;
}

/** Hands calls on once the agent has left them. */
export class Transfers implements Partings {
  readonly #exchange: Exchange;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  transfer(call: SipCall, target: string): void {
    this.#transfer(call, target).catch((error: Error) => this.#fail(call, error.message));
  }

  connect(caller: SipCall, person: SipCall): void {
    void bridge(caller, person).then((connected) => {
      if (!connected) this.#fail(caller, "one side hung up, or would not take the other's audio");
    });
  }

  async #transfer(call: SipCall, target: string): Promise<void> {
    const { remote, target: contact } = call.state.dialog;
    const peer = parseAddress(remote).uri;
    const uri = uriFor(target, this.#exchange.trunkUrl() ?? (parseUri(peer) ? peer : contact));
    if (!uri) return this.#fail(call, 'its target is neither a number nor a SIP address');
    const outcome = await call.refer(uri);
    if (isSuccess(outcome)) return call.hangUp();
    const reachable = uriFor(target, this.#exchange.trunkUrl());
    if (outcome.tried || !reachable) return this.#fail(call, `REFER got ${outcome.status} ${outcome.reason}`);
    return this.#dialFor(call, this.#exchange.destinationOf(reachable, userOf(peer)));
  }

  /** Many trunks take no REFER. We then call the target ourselves, offering it the caller's audio. */
  async #dialFor(call: SipCall, destination: Destination): Promise<void> {
    if (!call.terms || call.over) return;
    const { address, port, codec, eventType } = call.terms;
    const ringing = new AbortController();
    const timer = setTimeout(() => ringing.abort(), RING_MS).unref();
    call.listener = { changed() {}, ended: () => ringing.abort() };
    const media = { address, port, eventType, codecs: [codec] };
    const { call: person, response } = await this.#exchange.agent.dial({
      ...destination,
      media,
      signal: ringing.signal,
    });
    clearTimeout(timer);
    if (person) this.connect(call, person);
    else if (!call.over) this.#fail(call, `REFER was refused, and calling the target got ${response.status}`);
  }

  #fail(call: SipCall, why: string): void {
    this.#exchange.log.warn(
      { sipCallId: call.state.dialog.callId },
      `A transfer failed, so the call was hung up: ${why}`,
    );
    void call.hangUp();
  }
}
