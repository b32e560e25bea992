import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import type { CallInfo } from '@trunkline/core';

const IV_BYTES = 12;
const TAG_BYTES = 16;
const LIFETIME_MS = { stream: 60_000, dial: 600_000, resume: 24 * 3_600_000 };

type Purpose = keyof typeof LIFETIME_MS;

/** What a token carries, so that any node can act on the token without a look-up. */
export interface CallToken {
  readonly call: CallInfo;
  readonly issuedAt: number;
  /** The address that the gateway was given, which its signature covers. */
  readonly baseUrl: string;
  /** The call is under way, so a checkpoint should exist. */
  readonly begun: boolean;
  /** How many streams in a row were refused or closed at once. */
  readonly attempt: number;
}

function keyFor(secret: string, purpose: Purpose): Buffer {
  return createHash('sha256').update(`trunkline ${purpose} token 1\n${secret}`).digest();
}

/** Tokens are encrypted as well as authenticated, because they end up in proxies' logs and hold callers' numbers. */
export function sealToken(claims: CallToken, secret: string, purpose: Purpose): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv('aes-256-gcm', keyFor(secret, purpose), iv);
  const sealed = Buffer.concat([cipher.update(JSON.stringify(claims)), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), sealed]).toString('base64url');
}

export interface OpenedToken extends CallToken {
  /** The id is the same for every base64 spelling of a token, so that a token can be spent only once. */
  readonly tokenId: string;
  readonly validForMs: number;
}

/** Returns undefined if the token is forged, meant for something else, or expired. */
export function openToken(token: string, secret: string, purpose: Purpose, now = Date.now()): OpenedToken | undefined {
  const bytes = Buffer.from(token, 'base64url');
  const iv = bytes.subarray(0, IV_BYTES);
  try {
    const decipher = createDecipheriv('aes-256-gcm', keyFor(secret, purpose), iv, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    const text = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
    const claims: CallToken = JSON.parse(text);
    const validForMs = claims.issuedAt + LIFETIME_MS[purpose] - now;
    return validForMs > 0 ? { ...claims, tokenId: iv.toString('base64url'), validForMs } : undefined;
  } catch {
    return undefined;
  }
}

export function streamUrl({ baseUrl, call }: CallToken, token: string): string {
  return `${baseUrl.replace(/^http/, 'ws')}/${call.gateway}/stream/${token}`;
}
