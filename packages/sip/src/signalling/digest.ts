// Digest authentication (RFC 3261, section 22, and RFC 8760), from both sides.
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Clock } from '@trunkline/core';
import { type Parameters, parseParameters, quotedString, splitOutsideQuotes } from '../wire/fields.ts';
import { type Content, type Header, headersNamed, type SipRequest, type SipResponse } from '../wire/message.ts';
import type { SipResponseInit } from './server-transactions.ts';
import { randomToken } from './stack.ts';

const NONCE_LIFETIME_MS = 60_000;
const REALM = 'trunkline';
const HASHES = new Map([
  ['MD5', 'md5'],
  ['SHA-256', 'sha256'],
]);

export interface Credentials {
  readonly username: string;
  readonly password: string;
}

function digestsIn(message: Content, name: string): Parameters[] {
  return headersNamed(message, name)
    .filter(([, value]) => /^Digest\s/i.test(value))
    .map(([, value]) => parseParameters(splitOutsideQuotes(value.slice('Digest'.length), ',')));
}

const hashFor = (fields: Parameters) => HASHES.get(fields.get('algorithm')?.toUpperCase() ?? 'MD5');

/** `fields` are those of the Authorization header. */
export function digestResponse(fields: Parameters, method: string, password: string): string {
  const hash = (...parts: (string | undefined)[]) =>
    createHash(hashFor(fields) ?? 'md5')
      .update(parts.join(':'))
      .digest('hex');
  const freshness = (fields.has('qop') ? ['nonce', 'nc', 'cnonce', 'qop'] : ['nonce']).map((name) => fields.get(name));
  return hash(
    hash(fields.get('username'), fields.get('realm'), password),
    ...freshness,
    hash(method, fields.get('uri')),
  );
}

/** Returns the header that answers the challenge of a 401 or 407, or undefined if no challenge is supported. */
export function answerChallenge(
  response: SipResponse,
  { method, uri }: SipRequest,
  { username, password }: Credentials,
): Header | undefined {
  if (response.status !== 401 && response.status !== 407) return undefined;
  const [asked, answered] =
    response.status === 401 ? ['WWW-Authenticate', 'Authorization'] : ['Proxy-Authenticate', 'Proxy-Authorization'];
  const challenge = digestsIn(response, asked).find(
    (fields) => hashFor(fields) && /(^|[ ,])auth($|[ ,])/.test(fields.get('qop') ?? 'auth'),
  );
  if (!challenge) return undefined;
  const fields = new Map([...challenge].filter(([name]) => ['realm', 'nonce', 'opaque', 'algorithm'].includes(name)));
  fields.set('username', username).set('uri', uri);
  if (challenge.has('qop')) fields.set('qop', 'auth').set('nc', '00000001').set('cnonce', randomToken());
  fields.set('response', digestResponse(fields, method, password));
  const bare = ['algorithm', 'qop', 'nc'];
  const text = [...fields].map(([name, value]) => `${name}=${bare.includes(name) ? value : quotedString(value)}`);
  return [answered, `Digest ${text.join(', ')}`];
}

function sameText(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** Challenges requests and checks their answers. Nonces are signed, so a challenge keeps no state. */
export class DigestAuthenticator {
  readonly #clock: Clock;
  readonly #key = randomBytes(32);
  readonly #spent = new Set<string>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns a rejection unless the request proves that it knows a user's password. A proof works only once. */
  validate(request: SipRequest, passwordOf: (username: string) => string | undefined): SipResponseInit | undefined {
    const fields = digestsIn(request, 'Authorization').find((fields) => fields.get('realm') === REALM);
    if (!fields) return this.#challenge(false);
    const password = passwordOf(fields.get('username') ?? '');
    const proof = digestResponse(fields, request.method, password ?? randomToken());
    if (!sameText(proof, fields.get('response') ?? '')) return { status: 403 };
    if (!this.#isFresh(fields.get('nonce') ?? '') || this.#spent.has(proof)) return this.#challenge(true);
    this.#spent.add(proof);
    this.#clock.after(NONCE_LIFETIME_MS, () => this.#spent.delete(proof));
    return undefined;
  }

  /** The challenge offers only MD5, because many phones fail on one that offers anything else first. */
  #challenge(stale: boolean): SipResponseInit {
    const nonce = this.#sign(`${Math.floor(this.#clock.now())}-${randomToken()}`);
    const challenge = `Digest realm="${REALM}", nonce="${nonce}", algorithm=MD5, qop="auth"`;
    return { status: 401, headers: [['WWW-Authenticate', challenge + (stale ? ', stale=true' : '')]] };
  }

  #sign(text: string): string {
    return `${text}.${createHmac('sha256', this.#key).update(text).digest('hex').slice(0, 24)}`;
  }

  #isFresh(nonce: string): boolean {
    const [text = ''] = nonce.split('.', 1);
    return sameText(nonce, this.#sign(text)) && this.#clock.now() - Number.parseInt(text, 10) < NONCE_LIFETIME_MS;
  }
}
