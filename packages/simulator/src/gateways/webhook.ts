import { request } from 'undici';
import type { WebhookRequest } from './gateway-simulator.ts';

const TIMEOUT_MS = 15_000;

export interface WebhookResponse {
  readonly status: number;
  readonly body: string;
  readonly callId: string | undefined;
}

export async function callWebhook(
  { url, headers, body }: WebhookRequest,
  signal: AbortSignal,
): Promise<WebhookResponse> {
  const response = await request(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers,
    body: body ?? null,
    // Each webhook has its own connection, so a load balancer chooses a node for each.
    reset: true,
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    signal,
  });
  const callId = response.headers['trunkline-call-id']?.toString();
  return { status: response.statusCode, body: await response.body.text(), callId };
}
