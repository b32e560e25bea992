import { TELEPHONE } from '@trunkline/audio';
import { z } from 'zod';
import type { DialRequest, WebhookGateway } from '../gateway.ts';
import { basic, createCall, seconds } from '../rest.ts';
import { optionalSetting, requiredSetting, vendorUrl } from '../settings.ts';
import { TWIML, twimlControl } from '../webhook/twiml.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { twilioLike } from '../websocket/twilio-like.ts';
import { signedByTwilio } from './signature.ts';

const config = z.strictObject({
  authToken: requiredSetting('TWILIO_AUTH_TOKEN', "The account's auth token, which signs webhooks and streams."),
  accountSid: optionalSetting('TWILIO_ACCOUNT_SID', 'For dialling out.'),
  url: vendorUrl('https://api.twilio.com'),
});

type Config = z.output<typeof config>;

const protocol = twilioLike({ vendor: 'Twilio', format: TELEPHONE, encoding: 'audio/x-mulaw', idKey: 'streamSid' });

function dial({ accountSid, authToken, url }: Config, request: DialRequest): Promise<void> {
  return createCall({
    vendor: 'Twilio',
    url: `${url}/2010-04-01/Accounts/${accountSid}/Calls.json`,
    authorization: basic(accountSid, authToken),
    body: new URLSearchParams({
      To: request.to,
      From: request.from,
      Url: request.answerUrl,
      StatusCallback: request.statusUrl,
      Timeout: String(seconds(request.ringMs)),
    }),
  });
}

export const twilio = {
  kind: 'webhook',
  config,
  variables: ['TWILIO_AUTH_TOKEN'],
  needsPublicUrl: true,
  authentication: { method: 'signature', secret: (settings) => settings.authToken },
  control: (settings, { callerId }) => ({
    ...twimlControl({
      verbs: TWIML,
      keptFields: /^(CallSid|Direction|ForwardedFrom|CallerName|FromCountry|StirVerstat|SipHeader_.*)$/,
      settings: 'gateways.twilio.authToken and publicUrl',
      callerId,
      isSigned: (webhook) => signedByTwilio(settings.authToken, webhook, new URLSearchParams(webhook.body)),
    }),
    secret: settings.authToken,
    conferences: true,
    // Twilio may sign an upgrade's URL with a trailing slash.
    allowsStream: ({ url, headers }) =>
      [url, `${url}/`].some((signed) => signedByTwilio(settings.authToken, { url: signed, headers })),
    dial: settings.accountSid ? (request) => dial(settings, request) : undefined,
  }),
  media: () => webSocketMedia(() => protocol),
} satisfies WebhookGateway<Config>;
