import { signTwilio } from '@trunkline/gateways';
import { request } from 'undici';

type Fields = Record<string, string>;

export interface Webhook {
  readonly url: string;
  readonly method: 'GET' | 'POST';
  readonly fields: Fields;
  readonly authToken: string | undefined;
  readonly signal: AbortSignal;
}

export interface WebhookAnswer {
  readonly body: string;
  readonly callId: string | undefined;
}

const TIMEOUT_MS = 15_000;

export function signatureHeader(authToken: string | undefined, url: string, fields?: Fields): Fields {
  return authToken === undefined ? {} : { 'x-twilio-signature': signTwilio(authToken, url, fields) };
}

export async function callWebhook({ url, method, fields, authToken, signal }: Webhook): Promise<WebhookAnswer> {
  const target = new URL(url);
  target.hash = '';
  if (method === 'GET') for (const [name, value] of Object.entries(fields)) target.searchParams.append(name, value);
  const response = await request(target, {
    method,
    headers: {
      'content-type': 'application/x-www-form-urlencoded; charset=UTF-8',
      'user-agent': 'TwilioProxy/1.1',
      ...signatureHeader(authToken, target.href, method === 'POST' ? fields : {}),
    },
    body: method === 'POST' ? new URLSearchParams(fields).toString() : null,
    // Each webhook has its own connection, so a load balancer chooses a node for each.
    reset: true,
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    signal,
  });
  const body = await response.body.text();
  if (response.statusCode >= 300) {
    throw new Error(`the webhook answered ${response.statusCode} ${body.trim().split('\n')[0]?.slice(0, 200)}`.trim());
  }
  return { body, callId: response.headers['trunkline-call-id']?.toString() };
}
