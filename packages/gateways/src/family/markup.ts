import type { Answer, GatewayControl, Webhook, WebhookReply } from '../gateway.ts';
import { escapeXml } from '../xml.ts';
import { dialStatus, faultReply, formOf, isSip, offerOf, queryOf } from './webhook.ts';

/** Each is given text that is already escaped. */
export interface Verbs {
  stream(url: string): string;
  dial(target: string, sip: boolean): string;
  readonly busy: string;
}

export interface Markup {
  readonly verbs: Verbs;
  /** The form fields that the agent sees. */
  readonly kept: RegExp;
  /** What to check when a signature does not match. */
  readonly settings: string;
  isSigned(webhook: Webhook): boolean;
  readNumber?(number: string | undefined): string;
}

export const TWIML: Verbs = {
  stream: (url) => `<Connect><Stream url="${url}"/></Connect>`,
  dial: (target, sip) => `<Dial>${sip ? `<Sip>${target}</Sip>` : target}</Dial>`,
  busy: '<Reject reason="busy"/>',
};

/** Each leaves when the other does. */
function conference(name: string): string {
  const rules = 'beep="false" waitUrl="" maxParticipants="2" endConferenceOnExit="true"';
  return `<Dial><Conference ${rules}>${escapeXml(name)}</Conference></Dial>`;
}

function respond(verbs: string): WebhookReply {
  const body = `<?xml version="1.0" encoding="UTF-8"?><Response>${verbs}</Response>`;
  return { status: 200, headers: { 'content-type': 'text/xml; charset=utf-8' }, body };
}

function redirect(url: string): string {
  return `<Redirect method="POST">${escapeXml(url)}</Redirect>`;
}

function reply({ verbs, settings }: Markup, answer: Answer): WebhookReply {
  switch (answer.kind) {
    case 'stream':
      return respond(verbs.stream(escapeXml(answer.url)) + redirect(answer.resumeUrl));
    case 'redirect':
      return respond(redirect(answer.url));
    case 'dial':
      return respond(verbs.dial(escapeXml(answer.number), isSip(answer.number)));
    case 'hang_up':
      return respond(answer.meeting ? conference(answer.meeting) : '<Hangup/>');
    case 'refuse':
      return answer.why === 'busy' || answer.why === 'unavailable'
        ? respond(verbs.busy)
        : faultReply(answer.why, settings);
  }
}

/** For a gateway that posts signed forms and is answered in XML. */
export function markupControl(
  markup: Markup,
): Pick<GatewayControl, 'reconnects' | 'readWebhook' | 'readStatus' | 'reply'> {
  const { isSigned, kept, readNumber = (number) => number } = markup;
  return {
    reconnects: true,
    readWebhook(webhook) {
      if (!isSigned(webhook)) return undefined;
      const form = formOf(webhook);
      return offerOf(readNumber(form.From), readNumber(form.To), queryOf(webhook.url), form, kept);
    },
    readStatus: (webhook) => (isSigned(webhook) ? dialStatus(formOf(webhook).CallStatus) : undefined),
    reply: (answer) => reply(markup, answer),
  };
}
