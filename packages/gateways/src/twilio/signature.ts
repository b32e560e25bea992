import { createHmac } from 'node:crypto';
import type { GatewayRequest } from '../gateway.ts';
import { sameSecret } from '../secrets.ts';

/** The value of `X-Twilio-Signature`. An upgrade has no parameters. */
export function signTwilio(
  authToken: string,
  url: string,
  params: URLSearchParams | Record<string, string> = {},
): string {
  const fields = new URLSearchParams(params);
  const hmac = createHmac('sha1', authToken).update(url);
  for (const name of [...new Set(fields.keys())].sort()) {
    for (const value of [...new Set(fields.getAll(name))].sort()) hmac.update(name + value);
  }
  return hmac.digest('base64');
}

/** Twilio signs some URLs with their port and some without, whatever was configured. */
function portVariants(url: string): string[] {
  const { protocol, host, hostname, port } = new URL(url);
  const rest = url.slice(`${protocol}//${host}`.length);
  const usualPort = protocol === 'https:' || protocol === 'wss:' ? 443 : 80;
  return [`${protocol}//${hostname}${rest}`, `${protocol}//${hostname}:${port || usualPort}${rest}`];
}

export function signedByTwilio(
  authToken: string,
  { url, headers }: Pick<GatewayRequest, 'url' | 'headers'>,
  form?: URLSearchParams,
): boolean {
  return portVariants(url).some((signed) =>
    sameSecret(headers['x-twilio-signature'], signTwilio(authToken, signed, form)),
  );
}
