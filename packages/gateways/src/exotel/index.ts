import { createHmac } from 'node:crypto';
import { pcm16 } from '@trunkline/audio';
import { z } from 'zod';
import type { CallOffer, Webhook, WebhookAnswer, WebhookGateway, WebhookReply } from '../gateway.ts';
import { sampleRateSetting } from '../settings.ts';
import { type BasicAuth, basicAuthSettings, createBasicAuth } from '../webhook/basic-auth.ts';
import { offerFromFields } from '../webhook/dialplan.ts';
import { createOffer, faultReply, formOf, jsonReply, plainReply, queryOf } from '../webhook/http.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { twilioLike } from '../websocket/twilio-like.ts';

const config = z.strictObject({
  ...basicAuthSettings('EXOTEL_PASSWORD'),
  sampleRate: sampleRateSetting,
  reconnects: z
    .boolean()
    .default(false)
    .describe('The flow has a second Voicebot applet, so a drain may move its calls to another node.'),
  chunkMs: z
    .int()
    .min(20)
    .max(200)
    .multipleOf(20)
    .default(200)
    .describe("The least audio in a message. Exotel's documents ask for 200, and in one place for 40."),
});

type Config = z.output<typeof config>;

/** Exotel's own fields start with a capital, with a few exceptions. The rest of a query belongs to the user. */
const EXOTEL_FIELDS = /^([A-Z].*|flow_id|tenant_id|digits|applet)$/;

/** Derives the call's id from Exotel's CallSid, because a flow's URLs are fixed and cannot carry a resume token. */
function callIdFor(secret: string, callSid: string): string {
  const hex = createHmac('sha256', secret).update(callSid).digest('hex');
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

function offerFromWebhook(auth: BasicAuth, webhook: Webhook): CallOffer {
  const fields = { ...queryOf(webhook.url), ...formOf(webhook) };
  const { CallFrom = fields.From, CallTo = fields.To, CallSid } = fields;
  const own = Object.fromEntries(Object.entries(fields).filter(([name]) => !EXOTEL_FIELDS.test(name)));
  const offer = createOffer(CallFrom, CallTo, own, fields, /^(CallSid|Direction|CustomField)$/);
  return { ...offer, callId: CallSid && callIdFor(auth.secret, CallSid) };
}

/** The Voicebot and Connect applets send the same request, and each gets only the answer that it can act on. */
function reply(auth: BasicAuth, { sampleRate }: Config, answer: WebhookAnswer, webhook: Webhook): WebhookReply {
  if (answer.kind === 'refuse' && (answer.why === 'unauthorised' || answer.why === 'no_such_agent')) {
    return faultReply(answer.why, auth.settings);
  }
  if (queryOf(webhook.url).applet === 'connect') {
    return jsonReply({
      fetch_after_attempt: false,
      destination: { numbers: answer.kind === 'dial' ? [answer.number] : [] },
    });
  }
  if (answer.kind !== 'stream') return plainReply(410, 'There is no stream for this call.');
  return jsonReply({ url: sampleRate === 8000 ? answer.url : `${answer.url}?sample-rate=${sampleRate}` });
}

export const exotel = {
  kind: 'webhook',
  config,
  variables: ['EXOTEL_PASSWORD'],
  needsPublicUrl: true,
  authentication: { method: 'password', secret: (settings) => settings.password },
  control(settings, node) {
    const auth = createBasicAuth('exotel', settings, node);
    return {
      secret: auth.secret,
      reconnects: settings.reconnects,
      answersGet: true,
      readWebhook: (webhook) => (auth.authenticate(webhook) ? offerFromWebhook(auth, webhook) : undefined),
      allowsStream: auth.allowsSource,
      readUpgrade(upgrade) {
        const { 'sample-rate': _rate, ...fields } = queryOf(upgrade.url);
        return auth.authenticate(upgrade) ? offerFromFields(fields) : undefined;
      },
      reply: (answer, webhook) => reply(auth, settings, answer, webhook),
    };
  },
  media({ sampleRate, chunkMs }) {
    // Exotel's clear does not stop the chunk that is playing, so chunks are kept short.
    const packetSizes = { stepMs: 20, minMs: chunkMs, split: true };
    return webSocketMedia(
      (rate) => twilioLike({ vendor: 'Exotel', format: pcm16(rate), idKey: 'stream_sid', packetSizes }),
      sampleRate,
    );
  },
} satisfies WebhookGateway<Config>;
