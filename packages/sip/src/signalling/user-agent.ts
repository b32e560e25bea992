import type { CodecName } from '../rtp/codecs.ts';
import { parseAddress } from '../wire/fields.ts';
import { type Header, headerItems, type SipResponse } from '../wire/message.ts';
import type { MalformedSip, Received, ReceivedRequest } from '../wire/parser.ts';
import type { MessageReceiver, SipPeer } from '../wire/transport.ts';
import { SipCall, type SipCallOptions, type SipCallState } from './call.ts';
import { ClientTransactions } from './client-transactions.ts';
import { type DialResult, dial, type InviteOptions } from './dialling.ts';
import { answeringState, contactOf, type Destination, Dialog, dialogKeyOf, openingState } from './dialog.ts';
import type { Credentials } from './digest.ts';
import { Registration } from './registration.ts';
import { type LocalMedia, newSdpState, readSdp, SDP_TYPE, sdpIn } from './sdp.ts';
import { type ServerTransaction, ServerTransactions, type SipResponseInit } from './server-transactions.ts';
import { DEFAULT_TIMER, validateTimer } from './session-timer.ts';
import { ALLOWED_METHODS, type Stack } from './stack.ts';

/** A restored dialog's CSeq skips this far, past any request that the last process sent after it saved the state. */
const SEQUENCE_LEAP = 1000;
const ALLOW: Header = ['Allow', ALLOWED_METHODS];

/** An incoming INVITE that has not been answered yet. */
export interface Invitation {
  readonly request: ReceivedRequest;
  readonly from: SipPeer;
  refuse(reply: SipResponseInit): void;
  /** Returns undefined if the caller has given up. `credentials` answer the caller's later challenges. */
  accept(
    media: Omit<LocalMedia, 'codecs'>,
    headers?: readonly Header[],
    credentials?: Credentials,
  ): SipCall | undefined;
}

export interface UserAgentHandler {
  codecs(): readonly CodecName[];
  /** Whether OPTIONS is answered with 200 or with 503. */
  available(): boolean;
  /** Checks each request from outside a dialog before any state is kept. Returns a rejection, or undefined to go on. */
  validate(request: ReceivedRequest, from: SipPeer): SipResponseInit | undefined;
  /** Handles an incoming call. If the promise rejects, the call is refused with 500. */
  invited(invitation: Invitation): Promise<void>;
  fault(error: unknown): void;
}

function validateExtensions(request: ReceivedRequest): SipResponseInit | undefined {
  const unknown = headerItems(request, 'Require').filter((extension) => extension !== 'timer');
  return unknown.length > 0 ? { status: 420, headers: [['Unsupported', unknown.join(', ')]] } : undefined;
}

function validateInvite(request: ReceivedRequest, codecs: readonly CodecName[]): SipResponseInit | undefined {
  const offer = sdpIn(request);
  if (!/^(sip|tel):/i.test(request.uri)) return { status: 416 };
  if (!contactOf(request)) return { status: 400, headers: [warning('an INVITE needs a Contact')] };
  if (offer === undefined) return { status: 415, headers: [['Accept', SDP_TYPE]] };
  if (offer && !readSdp(offer, codecs)) {
    return { status: 488, headers: [warning(`offer RTP/AVP audio in one of ${codecs.join(', ')}`)] };
  }
  return validateTimer(request);
}

/**
 * Accepts a REGISTER, because some phones will not call before they have registered. No binding is kept, because
 * nothing here calls those phones back.
 */
function registered(request: ReceivedRequest): SipResponseInit {
  const leaving = headerItems(request, 'Expires').includes('0');
  const contacts = headerItems(request, 'Contact').filter((contact) => !leaving && !/^\*|;expires=0\b/i.test(contact));
  const bindings = contacts.map((contact) => (/;expires=/i.test(contact) ? contact : `${contact};expires=3600`));
  return { status: 200, headers: bindings.map((binding) => ['Contact', binding]) };
}

function warning(text: string): Header {
  return ['Warning', `399 trunkline "${text}"`];
}

/** Accepts and places calls. The user agent owns no socket: `stack.transport` sends, and `receive` takes input. */
export class UserAgent implements MessageReceiver {
  readonly #stack: Stack;
  readonly #handler: UserAgentHandler;
  readonly #client: ClientTransactions;
  readonly #server: ServerTransactions;
  readonly #calls = new Map<string, SipCall>();
  /** Our calls that have no answer yet, by Call-ID. */
  readonly #ringing = new Map<string, Dialog>();

  constructor(stack: Stack, handler: UserAgentHandler) {
    this.#stack = stack;
    this.#handler = handler;
    this.#client = new ClientTransactions(stack);
    this.#server = new ServerTransactions(stack);
  }

  /** The calls that are up, or whose BYE is still on its way. */
  get calls(): ReadonlyMap<string, SipCall> {
    return this.#calls;
  }

  dial(options: InviteOptions): Promise<DialResult> {
    const opening = new Dialog(this.#client, openingState(options), options.credentials);
    const { callId } = opening.state;
    const result = dial(opening, options, (parts) => this.#createCall(parts));
    this.#ringing.set(callId, opening);
    return result.finally(() => this.#ringing.delete(callId));
  }

  register(registrar: Destination, report: (response: SipResponse) => void): Registration {
    return new Registration(this.#client, registrar, report);
  }

  /** Continues a call that another process had at this address. */
  restore({ dialog: state, sdp, timer }: SipCallState, credentials?: Credentials): SipCall {
    const dialog = new Dialog(this.#client, { ...state, sequence: state.sequence + SEQUENCE_LEAP }, credentials);
    return this.#createCall({ dialog, sdp, timer });
  }

  receive(message: Received, from: SipPeer): void {
    if ('status' in message) this.#client.receive(message, from);
    else if (!this.#server.absorb(message, from)) this.#receiveRequest(message, from);
  }

  malformed({ request, status, message }: MalformedSip, from: SipPeer): void {
    if (request && request.method !== 'ACK') this.#server.reply(request, from, { status, headers: [warning(message)] });
  }

  fault(error: unknown): void {
    this.#handler.fault(error);
  }

  #receiveRequest(request: ReceivedRequest, from: SipPeer): void {
    const call = request.method === 'CANCEL' ? undefined : this.#calls.get(dialogKeyOf(request));
    const reply = (call ? undefined : this.#replyOutsideDialog(request, from)) ?? validateExtensions(request);
    if (reply) {
      this.#server.reply(request, from, reply);
      return;
    }
    const transaction = this.#server.open(request, from);
    if (!transaction) return;
    if (call) call.receive(transaction);
    else if (request.method === 'REGISTER') transaction.respond(registered(request));
    else this.#ring(transaction);
  }

  /** Returns the response to a request outside any dialog, or undefined for an INVITE or REGISTER that may go on. */
  #replyOutsideDialog(request: ReceivedRequest, from: SipPeer): SipResponseInit | undefined {
    const { method, to } = request;
    const early = this.#replyInEarlyDialog(request);
    if (early) return early;
    const needsDialog = ['BYE', 'CANCEL', 'UPDATE', 'NOTIFY'].includes(method);
    if (needsDialog || (to.parameters.has('tag') && method !== 'REGISTER')) return { status: 481 };
    const rejection = this.#handler.validate(request, from);
    if (rejection || method === 'INVITE' || method === 'REGISTER') return rejection;
    if (method !== 'OPTIONS') return { status: 405, headers: [ALLOW] };
    return {
      status: this.#handler.available() ? 200 : 503,
      headers: [ALLOW, ['Accept', SDP_TYPE], ['Supported', 'timer']],
    };
  }

  /** A callee may send requests while it rings, and would take a 481 for the end of the call (RFC 3311). */
  #replyInEarlyDialog({ callId, to, method, body }: ReceivedRequest): SipResponseInit | undefined {
    const opening = this.#ringing.get(callId);
    if (!opening || to.parameters.get('tag') !== parseAddress(opening.state.local).parameters.get('tag'))
      return undefined;
    if (method === 'INFO' || method === 'OPTIONS') return { status: 200 };
    if (method !== 'UPDATE') return undefined;
    // An UPDATE with an offer gets a 491, because our own offer is still unanswered.
    return body.trim() === '' ? { status: 200, headers: [opening.contact()] } : { status: 491 };
  }

  #ring(transaction: ServerTransaction): void {
    const { request, from } = transaction;
    const codecs = this.#handler.codecs();
    const rejection = validateInvite(request, codecs);
    transaction.respond(rejection ?? { status: 100 });
    if (rejection) return;
    const accept: Invitation['accept'] = (media, headers, credentials) => {
      if (transaction.answered) return undefined;
      const dialog = new Dialog(this.#client, answeringState(transaction), credentials);
      const call = this.#createCall({ dialog, sdp: newSdpState({ ...media, codecs }), timer: DEFAULT_TIMER });
      call.renegotiate(transaction, headers);
      return call;
    };
    this.#handler.invited({ request, from, accept, refuse: (reply) => transaction.respond(reply) }).catch((error) => {
      transaction.respond({ status: 500 });
      this.fault(error);
    });
  }

  #createCall(parts: Pick<SipCallOptions, 'dialog' | 'sdp' | 'timer'>): SipCall {
    const { key } = parts.dialog;
    const call = new SipCall({ ...parts, clock: this.#stack.clock, forget: () => this.#calls.delete(key) });
    this.#calls.set(key, call);
    return call;
  }
}
