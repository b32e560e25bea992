import { createHmac } from 'node:crypto';
import type { Webhook } from '../gateway.ts';
import { isFresh, sameSecret } from '../secrets.ts';

/** The value of `Jambonz-Signature`. */
export function signJambonz(secret: string, body: string, seconds: number): string {
  return `t=${seconds},v1=${createHmac('sha256', secret).update(`${seconds}.${body}`).digest('hex')}`;
}

export function signedByJambonz(secret: string, { headers, body }: Webhook): boolean {
  const parts = String(headers['jambonz-signature']).split(',');
  const seconds = Number(parts.find((part) => part.startsWith('t='))?.slice(2));
  const expected = signJambonz(secret, body, seconds);
  return isFresh(seconds) && parts.some((part) => sameSecret(`t=${seconds},${part}`, expected));
}
