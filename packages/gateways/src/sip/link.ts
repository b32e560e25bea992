import type { Socket } from 'node:dgram';
import type { Ending } from '@trunkline/core';
import type { NegotiatedMedia, SipCall, SipCallState } from '@trunkline/sip';
import type { Link, LinkEvents } from '../listener.ts';

/** What a transfer needs to know of a call. */
export interface TransferParties {
  /** The number that the caller dialled, or that we called from. */
  readonly ownNumber?: string | undefined;
  /** The peer says that it is Asterisk. */
  readonly asterisk?: boolean | undefined;
  /** The peer is the trunk, which may ask for its password at any request. */
  readonly viaTrunk?: boolean | undefined;
}

export interface SipStreamInfo extends TransferParties {
  /** The same for every worker, so that the peer sees one stream. */
  readonly ssrc: number;
  readonly signalledFrom?: string | undefined;
}

/** What a worker is told of a SIP call, and keeps for the next dispatcher. */
export interface SipMediaParams extends SipStreamInfo {
  /** Absent until the call is confirmed. */
  readonly media?: NegotiatedMedia | undefined;
  readonly call: SipCallState;
}

/** A key that came in an INFO. */
export type SipSignal = { readonly key: string; readonly sequence: number };

/** What becomes of a dialog when the agent's part in it is over. */
export interface TransferHandler {
  /** Resolves to why it failed, if it did. `signal` stops a call of ours to the target from ringing. */
  transfer(call: SipCall, target: string, parties: TransferParties, signal: AbortSignal): Promise<string | undefined>;
  /** Resolves to why it failed, if it did. The person is then hung up, and so is a caller who refused. */
  connect(caller: SipCall, person: SipCall): Promise<string | undefined>;
}

/** The person who has accepted a warm transfer. */
interface WarmTransfer {
  readonly id: string;
  readonly person: SipLink;
  settle(connected: boolean): void;
}

/** A SIP dialog and its RTP port. */
export class SipLink implements Link<SipMediaParams> {
  readonly socket: Socket | undefined;
  readonly reconnects = false;
  readonly #call: SipCall;
  readonly #stream: SipStreamInfo;
  readonly #transfers: TransferHandler;
  #warmTransfer: WarmTransfer | undefined;
  #events: LinkEvents | undefined;
  #transfer: AbortController | undefined;
  /** How the dialog ended, if it did so by the peer's doing. */
  #peersEnding: Ending | undefined;
  #transferred = false;
  #closed = false;

  constructor(call: SipCall, stream: SipStreamInfo, transfers: TransferHandler, socket?: Socket) {
    this.#call = call;
    this.#stream = stream;
    this.#transfers = transfers;
    this.socket = socket;
  }

  get mediaParams(): SipMediaParams {
    return { ...this.#stream, media: this.#call.negotiated, call: this.#call.state };
  }

  setListener(events: LinkEvents): void {
    this.#events = events;
    this.#call.listener = {
      changed: events.changed,
      pressed: (key, sequence) => events.signal({ key, sequence } satisfies SipSignal),
      ended: (cause) => {
        this.#peersEnding = { reason: cause === 'hung_up' ? 'caller_hung_up' : 'connection_lost' };
        // A peer that follows a REFER may hang up on us at once, so the transfer has the last word.
        if (this.#transfer) this.#transfer.abort();
        else events.ended(this.#peersEnding);
      },
    };
  }

  transfer(to: string): void {
    if (this.#transfer || this.#call.over) return;
    this.#transfer = new AbortController();
    const meeting = this.#warmTransfer;
    const attempt = meeting
      ? this.#transfers.connect(this.#call, meeting.person.#call)
      : this.#transfers.transfer(this.#call, to, this.#stream, this.#transfer.signal);
    void attempt.then((failure) => {
      if (this.#closed) return;
      this.#transferred = failure === undefined;
      if (meeting) meeting.person.#transferred = this.#transferred;
      meeting?.settle(this.#transferred);
      const shared = meeting && { meeting: meeting.id };
      if (failure === undefined) this.#events?.ended({ reason: 'transferred', transferTo: to, ...shared });
      else if (this.#call.over) this.#events?.ended(this.#peersEnding ?? { reason: 'transfer_failed', ...shared });
      else {
        this.#transfer = this.#warmTransfer = undefined;
        this.#events?.transferFailed(failure);
      }
    });
  }

  join(person: Link, id: string): Promise<boolean> {
    if (!(person instanceof SipLink)) throw new TypeError('A SIP call can be joined only to another.');
    return new Promise((settle) => {
      this.#warmTransfer = { id, person, settle };
    });
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.socket?.close();
    this.#warmTransfer?.settle(false);
    if (this.#transferred) return;
    this.#call.listener = undefined;
    this.#transfer?.abort();
    void this.#call.hangUp();
  }
}
