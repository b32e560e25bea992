import { z } from 'zod';
import type { DialRequest, Webhook, WebhookAnswer, WebhookGateway, WebhookReply } from '../gateway.ts';
import { createCall, seconds } from '../rest.ts';
import { apiUrl, optionalSetting, requiredSetting, sampleRateSetting } from '../settings.ts';
import { createOffer, dialStatus, faultReply, isSip, jsonOf, jsonReply, queryOf, stringsOf } from '../webhook/http.ts';
import { audioFork } from '../websocket/audio-fork.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { signedByJambonz } from './signature.ts';

const config = z.strictObject({
  webhookSecret: requiredSetting('JAMBONZ_WEBHOOK_SECRET', "The account's webhook secret."),
  accountSid: optionalSetting('JAMBONZ_ACCOUNT_SID', 'For dialling out.'),
  apiKey: optionalSetting('JAMBONZ_API_KEY', 'For dialling out.'),
  url: apiUrl.optional().describe('The address of the jambonz API, without /v1, for dialling out.'),
  sampleRate: sampleRateSetting,
});

type Config = z.output<typeof config>;

/**
 * jambonz refuses to create a call without these settings, though nothing here uses its speech. The alternative,
 * `application_sid`, would replace both of our hooks with the application's.
 */
const SPEECH = {
  speech_synthesis_vendor: 'google',
  speech_synthesis_language: 'en-US',
  speech_synthesis_voice: 'en-US-Standard-C',
  speech_recognizer_vendor: 'google',
  speech_recognizer_language: 'en-US',
};

const fieldsOf = (webhook: Webhook) => stringsOf(jsonOf(webhook));
const targetFor = (to: string) => (isSip(to) ? { type: 'sip', sipUri: to } : { type: 'phone', number: to });

function reply({ sampleRate }: Config, answer: WebhookAnswer): WebhookReply {
  switch (answer.kind) {
    case 'stream': {
      const bidirectionalAudio = { enabled: true, streaming: true, sampleRate };
      const audio = { sampleRate, mixType: 'mono', passDtmf: true, bidirectionalAudio };
      return jsonReply([{ verb: 'listen', url: answer.url, actionHook: answer.resumeUrl, ...audio }]);
    }
    case 'redirect':
      return jsonReply([{ verb: 'redirect', actionHook: answer.url }]);
    case 'dial':
      return jsonReply([{ verb: 'dial', target: [targetFor(answer.number)] }]);
    case 'hang_up':
      return jsonReply([{ verb: 'hangup' }]);
    case 'refuse':
      if (answer.why === 'busy' || answer.why === 'unavailable')
        return jsonReply([{ verb: 'sip:decline', status: 486 }]);
      return faultReply(answer.why, "gateways.jambonz.webhookSecret and this machine's clock");
  }
}

function dial({ accountSid, apiKey, url }: Config, request: DialRequest): Promise<void> {
  return createCall({
    vendor: 'jambonz',
    url: `${url}/v1/Accounts/${accountSid}/Calls`,
    authorization: `Bearer ${apiKey}`,
    body: {
      to: targetFor(request.to),
      from: request.from,
      call_hook: { url: request.answerUrl, method: 'POST' },
      call_status_hook: { url: request.statusUrl, method: 'POST' },
      timeout: seconds(request.ringMs),
      ...SPEECH,
    },
  });
}

export const jambonz = {
  kind: 'webhook',
  config,
  variables: ['JAMBONZ_WEBHOOK_SECRET'],
  authentication: { method: 'signature', secret: (settings) => settings.webhookSecret },
  control(settings) {
    const { webhookSecret: secret, url, accountSid, apiKey } = settings;
    return {
      secret,
      reconnects: true,
      // `listen` calls its hook after a hang-up too.
      isNotice: (webhook) => fieldsOf(webhook).call_status === 'completed',
      readWebhook(webhook) {
        if (!signedByJambonz(secret, webhook)) return undefined;
        const fields = fieldsOf(webhook);
        return createOffer(fields.from, fields.to, queryOf(webhook.url), fields, /^(call_sid|direction|caller_name)$/);
      },
      // A password for the stream would travel beside the token, and so add nothing to it.
      allowsStream: () => true,
      reply: (answer) => reply(settings, answer),
      dial: url && accountSid && apiKey ? (request) => dial(settings, request) : undefined,
      readStatus: (webhook) =>
        signedByJambonz(secret, webhook) ? dialStatus(fieldsOf(webhook).call_status) : undefined,
    };
  },
  media: ({ sampleRate }) => webSocketMedia(audioFork, sampleRate),
} satisfies WebhookGateway<Config>;
