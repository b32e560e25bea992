import { createHash, createHmac, timingSafeEqual } from 'node:crypto';

/** The clock skew that the vendors' own SDKs allow. */
const TOLERANCE_MS = 300_000;

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Compares two secrets in constant time. */
export function sameSecret(given: unknown, expected: string): boolean {
  return typeof given === 'string' && timingSafeEqual(digest(given), digest(expected));
}

/** Whether a signed time, in seconds since 1970, is too recent to be a replay. */
export function isFresh(seconds: unknown): boolean {
  return Math.abs(Date.now() - Number(seconds) * 1000) <= TOLERANCE_MS;
}

const encodePart = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const hs256 = (secret: string, text: string) => createHmac('sha256', secret).update(text).digest('base64url');

/** `sign` gives base64url. */
export function encodeJwt(alg: string, claims: object, sign: (text: string) => string): string {
  const text = `${encodePart({ alg, typ: 'JWT' })}.${encodePart(claims)}`;
  return `${text}.${sign(text)}`;
}

export function signJwt(secret: string, claims: object): string {
  return encodeJwt('HS256', claims, (text) => hs256(secret, text));
}

/** Only HS256 is tried, whatever the token's header says. */
export function isJwtSignedWith(secret: string, token: string): boolean {
  const text = token.split('.', 2).join('.');
  return sameSecret(token, `${text}.${hs256(secret, text)}`);
}

/** Throws if the token is not JSON. */
export function decodeJwt(token: string): { header: unknown; claims: unknown } {
  const [header, claims] = token.split('.', 2).map((part) => JSON.parse(Buffer.from(part, 'base64url').toString()));
  return { header, claims };
}
