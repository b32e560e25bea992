import type { DialStatus, GatewayControl } from '../gateway.ts';
import { basic, idAt, orderCall } from '../rest.ts';
import type { TwilioConfig } from './index.ts';

const OUTCOMES = { busy: 'busy', 'no-answer': 'no_answer', failed: 'failed', canceled: 'failed' } as const;

export function readCallStatus(fields: URLSearchParams): DialStatus {
  const detail = fields.get('CallStatus') ?? '';
  const [, outcome] = Object.entries(OUTCOMES).find(([word]) => word === detail) ?? [];
  return outcome ? { outcome, detail } : { outcome: 'other' };
}

export function twilioDial({ accountSid, authToken, url }: TwilioConfig): GatewayControl['dial'] {
  if (!accountSid) return undefined;
  return ({ to, from, answerUrl, statusUrl, ringMs }) =>
    orderCall({
      vendor: 'Twilio',
      url: `${url}/2010-04-01/Accounts/${accountSid}/Calls.json`,
      authorization: basic(accountSid, authToken),
      body: new URLSearchParams({
        To: to,
        From: from,
        Url: answerUrl,
        StatusCallback: statusUrl,
        Timeout: String(Math.ceil(ringMs / 1000)),
      }),
      id: idAt('sid'),
    });
}
