// Key presses in INFO requests (RFC 6086). No standard defines their bodies, but phones agree on two forms.
import { DIGITS } from '../rtp/codecs.ts';
import { parseField } from '../wire/fields.ts';
import { type Content, header } from '../wire/message.ts';
import type { SipResponseInit } from './server-transactions.ts';

const RELAY_TYPE = 'application/dtmf-relay';
const PLAIN_TYPE = 'application/dtmf';
const PRESS_MS = 160;

export function dtmfInfo(key: string): Content {
  return { headers: [['Content-Type', RELAY_TYPE]], body: `Signal=${key}\r\nDuration=${PRESS_MS}\r\n` };
}

/** The answer to an INFO, and its key. A keep-alive or a hook flash is accepted, and has no key. */
export function readInfo(request: Content): { readonly reply: SipResponseInit; readonly key?: string | undefined } {
  const body = request.body.trim();
  const type = parseField(header(request, 'Content-Type') ?? '').value.toLowerCase();
  if (body === '') return { reply: { status: 200 } };
  if (type !== RELAY_TYPE && type !== PLAIN_TYPE) {
    return { reply: { status: 415, headers: [['Accept', `${RELAY_TYPE}, ${PLAIN_TYPE}`]] } };
  }
  const signal = (/^[ \t]*signal[ \t]*=[ \t]*(\S*)/im.exec(body)?.[1] ?? body).toUpperCase();
  // Some phones write RFC 4733's codes, in which 10 is the star and 11 the hash.
  const key = /^\d\d?$/.test(signal) ? DIGITS[Number(signal)] : [...DIGITS].find((digit) => digit === signal);
  return { reply: { status: 200 }, key };
}
