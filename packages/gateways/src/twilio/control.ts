import type { Answer, GatewayControl, WebhookReply } from '../gateway.ts';
import { escapeXml } from '../xml.ts';
import { readCallStatus, twilioDial } from './dial.ts';
import type { TwilioConfig } from './index.ts';
import { signedByTwilio } from './signature.ts';

const SIGNATURE_HEADER = 'x-twilio-signature';

function twiml(verbs: string): WebhookReply {
  const body = `<?xml version="1.0" encoding="UTF-8"?><Response>${verbs}</Response>`;
  return { status: 200, headers: { 'content-type': 'text/xml; charset=utf-8' }, body };
}

function plain(status: number, body: string): WebhookReply {
  return { status, headers: { 'content-type': 'text/plain' }, body };
}

function redirect(url: string): string {
  return `<Redirect method="POST">${escapeXml(url)}</Redirect>`;
}

function reply(answer: Answer): WebhookReply {
  switch (answer.kind) {
    case 'stream':
      return twiml(`<Connect><Stream url="${escapeXml(answer.url)}"/></Connect>${redirect(answer.resumeUrl)}`);
    case 'redirect':
      return twiml(redirect(answer.url));
    case 'dial': {
      const target = escapeXml(answer.number);
      return twiml(`<Dial>${/^sips?:/.test(answer.number) ? `<Sip>${target}</Sip>` : target}</Dial>`);
    }
    case 'hang_up':
      return twiml('<Hangup/>');
    case 'refuse':
      if (answer.why === 'no_such_agent') return plain(404, 'No such agent.');
      if (answer.why !== 'unauthorised') return twiml('<Reject reason="busy"/>');
      return plain(403, 'The signature does not match. Check gateways.twilio.authToken and publicUrl.');
  }
}

export function twilioControl(config: TwilioConfig): GatewayControl {
  const { authToken } = config;
  return {
    secret: authToken,
    reconnects: true,
    readWebhook({ url, headers, body }) {
      const fields = new URLSearchParams(body);
      if (!signedByTwilio(authToken, headers[SIGNATURE_HEADER], url, fields)) return undefined;
      const query = [...new URL(url).searchParams].filter(([name]) => name !== 'agent');
      const kept = [...fields].filter(([name]) => KEPT_FIELDS.test(name));
      return {
        from: fields.get('From') ?? '',
        to: fields.get('To') ?? '',
        parameters: Object.fromEntries([...query, ...kept]),
      };
    },
    allowsStream({ url, headers }) {
      // Twilio may sign an upgrade's URL with a trailing slash.
      return [url, `${url}/`].some((signed) => signedByTwilio(authToken, headers[SIGNATURE_HEADER], signed));
    },
    reply,
    dial: twilioDial(config),
    readStatus({ url, headers, body }) {
      const fields = new URLSearchParams(body);
      return signedByTwilio(authToken, headers[SIGNATURE_HEADER], url, fields) ? readCallStatus(fields) : undefined;
    },
  };
}

/** Parameters travel in the stream token, so the dozens of fields that repeat each other stay out. */
const KEPT_FIELDS = /^(CallSid|Direction|ForwardedFrom|CallerName|FromCountry|StirVerstat|SipHeader_.*)$/;
