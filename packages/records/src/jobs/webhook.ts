import { Webhook } from 'standardwebhooks';
import type { WebhookConfig } from '../config.ts';
import type { CallRecord } from '../record.ts';

const MAX_RETRY_AFTER_MS = 3_600_000;

export interface JobFailure {
  /** The text never holds the URL or the receiver's answer, either of which may be secret. */
  readonly error: string;
  readonly final?: boolean;
  readonly retryAfterMs?: number;
}

/** One attempt, by the rules of Standard Webhooks. Resolves to undefined if the receiver took it. */
export async function sendWebhook(
  webhook: WebhookConfig,
  id: string,
  record: CallRecord,
): Promise<JobFailure | undefined> {
  const body = JSON.stringify({ type: 'call.ended', timestamp: new Date(record.endedAt).toISOString(), data: record });
  const now = new Date();
  const headers = new Headers({ 'user-agent': 'trunkline' });
  for (const [name, value] of Object.entries(webhook.headers)) headers.set(name, value);
  headers.set('content-type', 'application/json');
  headers.set('webhook-id', id);
  headers.set('webhook-timestamp', String(Math.floor(now.getTime() / 1_000)));
  headers.set('webhook-signature', new Webhook(webhook.secret).sign(id, now, body));
  try {
    const signal = AbortSignal.timeout(webhook.timeoutMs);
    const response = await fetch(webhook.url, { method: 'POST', headers, body, redirect: 'manual', signal });
    void response.body?.cancel().catch(() => {});
    if (response.ok) return undefined;
    const retryAfterMs = Math.min(readRetryAfter(response.headers.get('retry-after') ?? ''), MAX_RETRY_AFTER_MS);
    return { error: `HTTP ${response.status}`, final: response.status === 410, retryAfterMs };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    if (name === 'TimeoutError') return { error: `no answer in ${webhook.timeoutMs} ms` };
    return { error: cause?.code ?? 'the request could not be sent' };
  }
}

/** The header holds seconds or a date. */
function readRetryAfter(header: string): number {
  return /^\d+$/.test(header) ? Number(header) * 1_000 : Date.parse(header) - Date.now() || 0;
}
