import { TELEPHONE } from '@trunkline/audio';
import { z } from 'zod';
import type { DialRequest, WebhookGateway } from '../gateway.ts';
import { basic, createCall, seconds } from '../rest.ts';
import { optionalSetting, requiredSetting, vendorUrl } from '../settings.ts';
import { formOf, withPlus } from '../webhook/http.ts';
import { twimlControl, type Verbs } from '../webhook/twiml.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { twilioLike } from '../websocket/twilio-like.ts';
import { signedByPlivo } from './signature.ts';

const config = z.strictObject({
  authToken: requiredSetting('PLIVO_AUTH_TOKEN', "The account's auth token, which signs webhooks and streams."),
  authId: optionalSetting('PLIVO_AUTH_ID', 'For dialling out.'),
  url: vendorUrl('https://api.plivo.com'),
});

type Config = z.output<typeof config>;

const verbs: Verbs = {
  stream: (url) =>
    `<Stream bidirectional="true" keepCallAlive="true" contentType="audio/x-mulaw;rate=8000">${url}</Stream>`,
  callee: (target, sip) => (sip ? `<User>${target}</User>` : `<Number>${target}</Number>`),
  busy: '<Hangup reason="busy"/>',
};

const protocol = twilioLike({
  vendor: 'Plivo',
  format: TELEPHONE,
  encoding: 'audio/x-mulaw',
  idKey: 'streamId',
  serializer: (address) => ({
    envelope: ['{"event":"playAudio","media":{"contentType":"audio/x-mulaw","sampleRate":8000,"payload":"', '"}}'],
    clear: `{"event":"clearAudio",${address}}`,
    mark: (name) => `{"event":"checkpoint",${address},"name":${JSON.stringify(name)}}`,
    digits: (dtmf) => JSON.stringify({ event: 'sendDTMF', dtmf }),
  }),
});

function dial({ authId, authToken, url }: Config, request: DialRequest): Promise<void> {
  return createCall({
    vendor: 'Plivo',
    url: `${url}/v1/Account/${authId}/Call/`,
    authorization: basic(authId, authToken),
    body: {
      to: request.to,
      from: request.from,
      answer_url: request.answerUrl,
      hangup_url: request.statusUrl,
      ring_timeout: seconds(request.ringMs),
    },
  });
}

export const plivo = {
  kind: 'webhook',
  config,
  variables: ['PLIVO_AUTH_TOKEN'],
  needsPublicUrl: true,
  authentication: { method: 'signature', secret: (settings) => settings.authToken },
  control: (settings, { callerId }) => ({
    ...twimlControl({
      verbs,
      keptFields: /^(CallUUID|Direction|ForwardedFrom|CallerName|STIRVerification|X-PH-.*)$/,
      settings: 'gateways.plivo.authToken and publicUrl',
      callerId,
      isSigned: (webhook) => signedByPlivo(settings.authToken, webhook, new URLSearchParams(webhook.body)),
      readNumber: withPlus,
    }),
    secret: settings.authToken,
    // If an application has no hang-up URL, Plivo reports the hang-up to its answer URL.
    isNotice: (webhook) => formOf(webhook).Event === 'Hangup',
    // Plivo's guide and its SDKs disagree on which scheme an upgrade's signature covers.
    allowsStream: ({ url, headers }) =>
      [url, url.replace(/^ws/, 'http'), url.replace(/^wss/, 'http')].some((signed) =>
        signedByPlivo(settings.authToken, { url: signed, headers }),
      ),
    dial: settings.authId ? (request) => dial(settings, request) : undefined,
  }),
  media: () => webSocketMedia(() => protocol),
} satisfies WebhookGateway<Config>;
