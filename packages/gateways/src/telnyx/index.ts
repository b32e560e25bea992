import { createPublicKey, type KeyObject, verify } from 'node:crypto';
import { TELEPHONE } from '@trunkline/audio';
import { z } from 'zod';
import type { DialRequest, Webhook, WebhookGateway } from '../gateway.ts';
import { createCall, seconds } from '../rest.ts';
import { isFresh } from '../secrets.ts';
import { optionalSetting, requiredSetting, vendorUrl } from '../settings.ts';
import { TWIML, twimlControl } from '../webhook/twiml.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { twilioLike, twilioSerializer } from '../websocket/twilio-like.ts';

const config = z.strictObject({
  publicKey: requiredSetting('TELNYX_PUBLIC_KEY', "The account's public key, which checks webhooks.").refine(
    (key) => key === '' || Buffer.from(key, 'base64').length === 32,
    'expected 32 bytes in base64, as the portal shows it',
  ),
  apiKey: requiredSetting('TELNYX_API_KEY', 'Seals stream tokens, and dials out.'),
  accountSid: optionalSetting('TELNYX_ACCOUNT_SID', 'For dialling out.'),
  applicationSid: optionalSetting('TELNYX_APPLICATION_SID', "The TeXML application's id, for dialling out."),
  url: vendorUrl('https://api.telnyx.com'),
});

type Config = z.output<typeof config>;

/** The default mode is MP3, and Telnyx's own reconnect would bring a spent token. */
const STREAM_ATTRIBUTES = 'codec="PCMU" bidirectionalMode="rtp" bidirectionalCodec="PCMU" enableReconnect="false"';

const MIN_RING_SECONDS = 5;

const protocol = twilioLike({
  vendor: 'Telnyx',
  format: TELEPHONE,
  encoding: 'PCMU',
  // Where Telnyx cannot transcode, it streams in the call's own codec.
  otherCodecs: ['PCMA', 'G722'],
  idKey: 'stream_id',
  unordered: true,
  packetSizes: { stepMs: 20, minMs: 20 },
  serializer: () => twilioSerializer(''),
});

function isSigned(key: KeyObject, { headers, body }: Webhook): boolean {
  const { 'telnyx-timestamp': timestamp, 'telnyx-signature-ed25519': signature = '' } = headers;
  const signed = Buffer.from(`${timestamp}|${body}`);
  return isFresh(timestamp) && verify(null, signed, key, Buffer.from(String(signature), 'base64'));
}

function dial({ accountSid, applicationSid, apiKey, url }: Config, request: DialRequest): Promise<void> {
  return createCall({
    vendor: 'Telnyx',
    url: `${url}/v2/texml/Accounts/${accountSid}/Calls`,
    authorization: `Bearer ${apiKey}`,
    body: {
      ApplicationSid: applicationSid,
      To: request.to,
      From: request.from,
      Url: request.answerUrl,
      UrlMethod: 'POST',
      StatusCallback: request.statusUrl,
      StatusCallbackMethod: 'POST',
      Timeout: Math.max(MIN_RING_SECONDS, seconds(request.ringMs)),
    },
  });
}

export const telnyx = {
  kind: 'webhook',
  config,
  variables: ['TELNYX_PUBLIC_KEY', 'TELNYX_API_KEY'],
  needsPublicUrl: true,
  authentication: { method: 'public-key', secret: (settings) => settings.apiKey },
  control(settings, { callerId }) {
    const x = Buffer.from(settings.publicKey, 'base64').toString('base64url');
    const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
    return {
      ...twimlControl({
        verbs: { ...TWIML, stream: (url) => `<Connect><Stream url="${url}" ${STREAM_ATTRIBUTES}/></Connect>` },
        keptFields: /^(CallSid|CallSessionId|Direction|CallerName|SipHeader_.*)$/,
        settings: "gateways.telnyx.publicKey and this machine's clock",
        callerId,
        isSigned: (webhook) => isSigned(key, webhook),
      }),
      secret: settings.apiKey,
      // TeXML does not sign WebSocket upgrades.
      allowsStream: () => true,
      dial: settings.accountSid && settings.applicationSid ? (request) => dial(settings, request) : undefined,
    };
  },
  media: () => webSocketMedia(() => protocol),
} satisfies WebhookGateway<Config>;
