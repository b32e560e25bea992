import { createHmac } from 'node:crypto';
import type { GatewayRequest } from '../gateway.ts';
import { sameSecret } from '../secrets.ts';

function sorted(fields: URLSearchParams, between: string): string[] {
  return [...new Set(fields.keys())].sort().flatMap((name) =>
    fields
      .getAll(name)
      .sort()
      .map((value) => name + between + value),
  );
}

/** The value of `X-Plivo-Signature-V3`. An upgrade has no form. */
export function signPlivo(authToken: string, url: string, nonce: string, form = new URLSearchParams()): string {
  const query = sorted(new URL(url).searchParams, '=').join('&');
  const fields = sorted(form, '').join('');
  const tail = [query, fields].filter(Boolean).join('.');
  const signed = `${url.split('?', 1)}${tail && `?${tail}`}.${nonce}`;
  return createHmac('sha256', authToken).update(signed).digest('base64');
}

export function signedByPlivo(
  authToken: string,
  { url, headers }: Pick<GatewayRequest, 'url' | 'headers'>,
  form?: URLSearchParams,
): boolean {
  const expected = signPlivo(authToken, url, String(headers['x-plivo-signature-v3-nonce']), form);
  // A sub-account's call is also signed by the main account. Each header lists one signature for each live token.
  const signatures = `${headers['x-plivo-signature-v3']},${headers['x-plivo-signature-ma-v3']}`.split(',');
  return signatures.some((signature) => sameSecret(signature.trim(), expected));
}
