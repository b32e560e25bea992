// The values inside headers: lists, parameters, addresses and URIs (RFC 3261, section 25).
import { isIPv6 } from 'node:net';

/** Names are in lower case. A parameter with no value has the empty string. */
export type Parameters = ReadonlyMap<string, string>;

/** Splits where the separator stands outside quotes and angle brackets. */
export function splitOutsideQuotes(text: string, separator: ',' | ';'): string[] {
  const parts: string[] = [];
  let closer = '';
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (closer === '"' && character === '\\') at++;
    else if (closer) closer = character === closer ? '' : closer;
    else if (character === '"') closer = '"';
    else if (character === '<') closer = '>';
    else if (character === separator) {
      parts.push(text.slice(start, at));
      start = at + 1;
    }
  }
  return [...parts, text.slice(start)].map((part) => part.trim());
}

export function quotedString(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

function unquote(text: string): string {
  return text.startsWith('"') ? text.slice(1, -1).replace(/\\(.)/g, '$1') : text;
}

export function parseParameters(parts: readonly string[]): Parameters {
  return new Map(
    parts.map((part) => {
      const [name = '', ...value] = part.split('=');
      return [name.trim().toLowerCase(), unquote(value.join('=').trim())];
    }),
  );
}

/** Reads `value;name=x;flag`. */
export function parseField(text: string): { readonly value: string; readonly parameters: Parameters } {
  const [value = '', ...rest] = splitOutsideQuotes(text, ';');
  return { value, parameters: parseParameters(rest) };
}

export interface Address {
  readonly name: string;
  readonly uri: string;
  readonly parameters: Parameters;
}

/** Reads a From, To, Contact or Route value. */
export function parseAddress(text: string): Address {
  const { value, parameters } = parseField(text);
  const open = value.endsWith('>') ? value.lastIndexOf('<') : -1;
  if (open < 0) return { name: '', uri: value, parameters };
  return { name: unquote(value.slice(0, open).trim()), uri: value.slice(open + 1, -1).trim(), parameters };
}

export interface Host {
  /** An IPv6 address has no brackets here. */
  readonly host: string;
  readonly port: number | undefined;
}

export function parseHost(text: string): Host | undefined {
  const [, name, ipv6, digits] = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const host = name ?? ipv6;
  const port = digits === undefined ? undefined : Number(digits);
  return host === undefined || port === 0 || (port ?? 0) > 65_535 ? undefined : { host, port };
}

export function formatHost({ host, port }: Host): string {
  return (isIPv6(host) ? `[${host}]` : host) + (port === undefined ? '' : `:${port}`);
}

export interface SipUri extends Host {
  readonly secure: boolean;
  readonly parameters: Parameters;
}

/** Undefined unless it is a `sip:` or `sips:` URI that could stand in a request line. */
export function parseUri(text: string): SipUri | undefined {
  if (!/^sips?:[!#-;=?-~]+$/i.test(text)) return undefined;
  const afterUser = text.slice(Math.max(text.indexOf(':'), text.indexOf('@')) + 1);
  const { value, parameters } = parseField(afterUser.split('?', 1).join());
  const host = parseHost(value);
  return host && { ...host, secure: /^sips/i.test(text), parameters };
}

/** The number or name in a `sip:` or `tel:` URI; empty if it has none. */
export function userOf(uri: string): string {
  const [, number, user] = /^tel:([^;]*)|^sips?:([^@:;]*)(?:[:;][^@]*)?@/i.exec(uri) ?? [];
  const escaped = number ?? user ?? '';
  try {
    return decodeURIComponent(escaped);
  } catch {
    return escaped;
  }
}

/** Replaces the user part of `uri`. The new user is escaped, so that it cannot name another host. */
export function withUser(uri: string, user: string): string {
  const escaped = encodeURIComponent(user).replaceAll('%2B', '+');
  return uri.replace(/^(sips?:)(?:[^@]*@)?/i, (_, scheme) => scheme + (user && `${escaped}@`));
}
