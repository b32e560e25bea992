import type { CallInfo } from '@trunkline/core';
import {
  type Credentials,
  type Destination,
  formatHost,
  type Header,
  header,
  parseUri,
  type ReceivedRequest,
  userOf,
  withUser,
} from '@trunkline/sip';
import type { CallOffer } from '../gateway.ts';
import type { Trunk } from './config.ts';

/** Those that say who calls and why. Routing and credentials stay out. */
const KEPT_HEADERS = /^(x-.+|call-id|subject|p-asserted-identity|diversion|history-info|user-to-user|referred-by)$/i;

export function callOfferOfInvite(
  request: ReceivedRequest,
  trunk: Trunk | undefined,
  isAgent: (name: string) => boolean,
): CallOffer {
  const parameters: Record<string, string> = request.from.name ? { callerName: request.from.name } : {};
  for (const [name, value] of request.headers.filter(([name]) => KEPT_HEADERS.test(name))) {
    const key = name.toLowerCase();
    parameters[key] = key in parameters ? `${parameters[key]}, ${value}` : value;
  }
  const user = userOf(request.uri);
  return {
    from: userOf(request.from.uri),
    // A trunk sends a registered user's calls to its user name, and the number that was dialled stays in To.
    to: user && user !== trunk?.username ? user : userOf(request.to.uri),
    parameters,
    agent: parseUri(request.uri)?.parameters.get('agent') ?? (isAgent(user) ? user : undefined),
  };
}

/** By the name in its INVITE or its answer. FreePBX gives Asterisk its own. */
export function isAsterisk(message: { readonly headers: readonly Header[] }): boolean {
  return /^(asterisk|fpbx)/i.test(header(message, 'User-Agent') ?? header(message, 'Server') ?? '');
}

export function headersFor({ parameters }: Pick<CallInfo, 'parameters'>): Header[] {
  return Object.entries(parameters).filter(([name]) => /^x-[\w-]+$/i.test(name));
}

export function credentialsOf(trunk: Trunk | undefined): Credentials | undefined {
  const { username, password } = trunk ?? {};
  return username && password ? { username, password } : undefined;
}

function domainOf(uri: string): string {
  return `sip:${formatHost({ host: parseUri(uri)?.host ?? 'invalid', port: undefined })}`;
}

/** The keys to dial for `target`, without its punctuation. Undefined if it is no telephone number. */
export function numberIn(target: string): string | undefined {
  return /^\+?[\d*#]+$/.exec(target.replace(/^tel:|[\s().-]/gi, ''))?.[0];
}

/** Says that a call to `uri` is one to our `number`, passed on (RFC 5806). */
export function diversion(number: string, uri: string): Header {
  return ['Diversion', `<${withUser(domainOf(uri), number)}>;reason=unconditional`];
}

/** A SIP address as it is, or a number at `server`. Undefined if it is neither. */
export function uriFor(target: string, server: string | undefined): string | undefined {
  if (/^sips?:/i.test(target)) return parseUri(target) && target;
  const number = numberIn(target);
  return server !== undefined && number !== undefined ? withUser(server, number) : undefined;
}

export function isAtTrunk(uri: string, trunk: Trunk | undefined): boolean {
  return trunk !== undefined && domainOf(uri) === domainOf(trunk.url);
}

/** The trunk's password answers the trunk alone: whoever gets an answer can try guesses against it. */
export function sipDestinationOf(uri: string, from: string, trunk: Trunk | undefined, ownUri: string): Destination {
  const viaTrunk = isAtTrunk(uri, trunk);
  const user = (parseUri(from) ? userOf(from) : from) || trunk?.username || 'anonymous';
  return {
    uri,
    from: `<${withUser(domainOf(viaTrunk ? uri : ownUri), user)}>`,
    proxy: trunk?.proxy,
    credentials: viaTrunk ? credentialsOf(trunk) : undefined,
  };
}
