import { BlockList, isIP } from 'node:net';
import { parseAddress, parseUri, withUser } from '../wire/fields.ts';
import {
  type Content,
  type Header,
  header,
  headerItems,
  NO_CONTENT,
  type SipRequest,
  type SipResponse,
} from '../wire/message.ts';
import type { SipPeer } from '../wire/transport.ts';
import type { ClientTransactions, ResponseHandler } from './client-transactions.ts';
import { answerChallenge, type Credentials } from './digest.ts';
import { ServerFailover } from './server-failover.ts';
import type { ServerTransaction } from './server-transactions.ts';
import { randomToken } from './stack.ts';

/** A proxy and then the server behind it may each challenge, and one nonce may have gone stale. */
const MAX_CHALLENGES = 3;

/** The private ranges of RFC 1918, and the range of carrier-grade NAT. */
const PRIVATE = new BlockList();
PRIVATE.addSubnet('10.0.0.0', 8);
PRIVATE.addSubnet('100.64.0.0', 10);
PRIVATE.addSubnet('172.16.0.0', 12);
PRIVATE.addSubnet('192.168.0.0', 16);
const isPrivate = (host = '') => isIP(host) === 4 && PRIVATE.check(host);

/** A dialog's state, as plain JSON. */
export interface DialogState {
  readonly callId: string;
  /** The From and To of our requests. */
  readonly local: string;
  readonly remote: string;
  readonly routes: readonly string[];
  readonly protocol: SipPeer['protocol'];
  /** Our requests go to where the peer's messages came from, because the peer's Contact may be behind NAT. */
  readonly flow?: SipPeer | undefined;
  target: string;
  sequence: number;
}

export interface Destination {
  /** A `sip:` URI, or any that the proxy can route. */
  readonly uri: string;
  /** The From header's address. */
  readonly from: string;
  /** An outbound proxy's URI. */
  readonly proxy?: string | undefined;
  readonly credentials?: Credentials | undefined;
}

export function contactOf(message: Content): string | undefined {
  const { uri } = parseAddress(headerItems(message, 'Contact')[0] ?? '');
  return parseUri(uri) && uri;
}

export function peerAt(text: string, usual: SipPeer['protocol'] = 'udp'): SipPeer | undefined {
  const uri = parseUri(text);
  const protocol = uri?.parameters.get('transport')?.toLowerCase() ?? usual;
  if (!uri || uri.secure || (protocol !== 'udp' && protocol !== 'tcp')) return undefined;
  return { protocol, host: uri.host, port: uri.port ?? 5060 };
}

/** Returns the state for an initial INVITE or REGISTER. */
export function openingState({ uri, from, proxy }: Destination, to = uri): DialogState {
  return {
    callId: randomToken(),
    local: `${from};tag=${randomToken()}`,
    remote: `<${to}>`,
    routes: proxy ? [`<${proxy}${parseUri(proxy)?.parameters.has('lr') ? '' : ';lr'}>`] : [],
    protocol: peerAt(proxy ?? uri)?.protocol ?? 'udp',
    target: uri,
    sequence: 0,
  };
}

export function answeringState({ request, from, to }: ServerTransaction): DialogState {
  const routes = headerItems(request, 'Record-Route');
  // A proxy that did not add a Record-Route does not want the dialog's later requests.
  const staysInPath = routes.length > 0 ? from.protocol === 'tcp' : headerItems(request, 'Via').length === 1;
  const symmetric = from.protocol === 'tcp' || request.via.parameters.has('rport');
  return {
    callId: request.callId,
    local: to,
    remote: header(request, 'From') ?? '',
    routes,
    protocol: from.protocol,
    flow: staysInPath && symmetric ? from : undefined,
    target: contactOf(request) ?? '',
    sequence: 0,
  };
}

/** Numbers, routes and authenticates the requests of one dialog or registration (RFC 3261, section 12). */
export class Dialog {
  readonly state: DialogState;
  readonly #client: ClientTransactions;
  readonly #credentials: Credentials | undefined;
  #servers: ServerFailover;

  constructor(client: ClientTransactions, state: DialogState, credentials?: Credentials) {
    this.#servers = new ServerFailover(client);
    this.#client = client;
    this.state = state;
    this.#credentials = credentials;
  }

  /** This key equals what `dialogKeyOf` returns for the peer's requests. */
  get key(): string {
    const { callId, local, remote } = this.state;
    return [callId, ...[local, remote].map((party) => parseAddress(party).parameters.get('tag'))].join(' ');
  }

  contact(user = ''): Header {
    const uri = `sip:${this.#client.stack.address}${this.state.protocol === 'tcp' ? ';transport=tcp' : ''}`;
    return ['Contact', `<${withUser(uri, user)}>`];
  }

  /** Returns the dialog that a 2xx to our initial INVITE establishes. */
  confirmedBy(response: SipResponse, from: SipPeer | undefined): Dialog {
    const routes = headerItems(response, 'Record-Route').reverse();
    const target = contactOf(response) ?? this.state.target;
    const behindNat = routes.length === 0 && isPrivate(peerAt(target)?.host) && !isPrivate(from?.host);
    const remote = header(response, 'To') ?? '';
    const state: DialogState = { ...this.state, remote, routes, target, flow: behindNat ? from : undefined };
    const dialog = new Dialog(this.#client, state, this.#credentials);
    dialog.#servers = this.#servers;
    return dialog;
  }

  request(method: string, content = NO_CONTENT): Promise<SipResponse> {
    return new Promise((resolve) => this.start(method, content, resolve));
  }

  /** As `ClientTransactions.start`. `acknowledge` sends the ACK of an INVITE's 2xx within `dialog`. */
  start(
    method: string,
    content: Content,
    onResponse: (response: SipResponse, acknowledge: (dialog: Dialog) => () => void, from?: SipPeer) => void,
  ): () => void {
    let cancel = () => {};
    let cancelled = false;
    const attempt = (proofs: readonly Header[], challenges: number) => {
      const sequence = ++this.state.sequence;
      const request = this.#build(method, sequence, { ...content, headers: [...proofs, ...content.headers] });
      cancel = this.#send(request, (response, from) => {
        const proof = this.#credentials && answerChallenge(response, request, this.#credentials);
        if (proof && challenges < MAX_CHALLENGES && !cancelled) {
          attempt([...proofs.filter(([name]) => name !== proof[0]), proof], challenges + 1);
        } else onResponse(response, (dialog) => dialog.#acknowledge(sequence, proofs), from);
      });
    };
    attempt([], 0);
    return () => {
      cancelled = true;
      cancel();
    };
  }

  #acknowledge(sequence: number, headers: readonly Header[]): () => void {
    const hop = this.#nextHop();
    return hop ? this.#servers.sendAck(this.#build('ACK', sequence, { headers, body: '' }), hop) : () => {};
  }

  #send(request: SipRequest, onResponse: ResponseHandler): () => void {
    const hop = this.#nextHop();
    if (hop) return this.#servers.start(request, hop, onResponse);
    queueMicrotask(() => onResponse({ status: 503, reason: 'No route over UDP or TCP', ...NO_CONTENT }));
    return () => {};
  }

  #build(method: string, sequence: number, { headers, body }: Content): SipRequest {
    const { callId, local, remote, routes, target } = this.state;
    const envelope: Header[] = [
      ...routes.map((route): Header => ['Route', route]),
      ['From', local],
      ['To', remote],
      ['Call-ID', callId],
      ['CSeq', `${sequence} ${method}`],
    ];
    return { method, uri: target, headers: [...envelope, ...headers], body };
  }

  #nextHop(): SipPeer | undefined {
    const { flow, routes, target, protocol } = this.state;
    if (flow && this.#client.stack.transport.reaches(flow)) return flow;
    return peerAt(routes[0] ? parseAddress(routes[0]).uri : target, protocol);
  }
}

export function dialogKeyOf({ callId, to, from }: ServerTransaction['request']): string {
  return [callId, to.parameters.get('tag'), from.parameters.get('tag')].join(' ');
}
