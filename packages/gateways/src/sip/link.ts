import type { Socket } from 'node:dgram';
import type { Ending, Json } from '@trunkline/conversation';
import type { CallState, MediaTerms, SipCall } from '@trunkline/sip';
import type { Link, LinkEvents } from '../direct.ts';

interface Stream {
  /** The same for every worker, so that the peer sees one stream. */
  readonly ssrc: number;
  readonly signalledFrom?: string | undefined;
  /** We placed the call, and the trunk may ask for its password again. */
  readonly viaTrunk?: boolean | undefined;
}

/** What a worker is told of a SIP call, and keeps for the next dispatcher. */
export interface SipTerms extends Stream {
  /** Absent until the call is confirmed. */
  readonly media?: MediaTerms | undefined;
  readonly call: CallState;
}

/** What becomes of a dialog when the agent's part in it is over. */
export interface Partings {
  transfer(call: SipCall, target: string): void;
  connect(caller: SipCall, person: SipCall): void;
}

/** A SIP dialog and its RTP port. */
export class SipLink implements Link {
  readonly socket: Socket | undefined;
  readonly reconnects = false;
  readonly #call: SipCall;
  readonly #stream: Stream;
  readonly #partings: Partings;
  #pair: readonly [caller: SipLink, person: SipLink] | undefined;
  #closed = false;

  constructor(call: SipCall, stream: Stream, partings: Partings, socket?: Socket) {
    this.#call = call;
    this.#stream = stream;
    this.#partings = partings;
    this.socket = socket;
  }

  get terms(): Json {
    const terms: SipTerms = { ...this.#stream, media: this.#call.terms, call: this.#call.state };
    return terms as unknown as Json;
  }

  tell(events: LinkEvents): void {
    this.#call.listener = {
      changed: events.changed,
      ended: (cause) => events.ended({ reason: cause === 'hung_up' ? 'caller_hung_up' : 'connection_lost' }),
    };
  }

  join(other: Link): void {
    if (!(other instanceof SipLink)) throw new TypeError('A SIP call can be joined only to another.');
    this.#pair = other.#pair = [this, other];
  }

  close(ending?: Ending): void {
    this.#closed = true;
    this.#call.listener = undefined;
    this.socket?.close();
    if (this.#pair) {
      const [caller, person] = this.#pair;
      if (caller.#closed && person.#closed) this.#partings.connect(caller.#call, person.#call);
    } else if (ending?.transferTo !== undefined) this.#partings.transfer(this.#call, ending.transferTo);
    else void this.#call.hangUp();
  }
}
