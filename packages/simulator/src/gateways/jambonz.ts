import { signJambonz } from '@trunkline/gateways';
import { z } from 'zod';
import { audioForkSerializer } from './audio-fork.ts';
import {
  type GatewaySimulator,
  type Instruction,
  JSON_BODY,
  nowSeconds,
  type WebhookFields,
} from './gateway-simulator.ts';

const ACCOUNT_SID = 'simulated-account';

const target = z.union([
  z.object({ type: z.literal('phone'), number: z.string() }).transform(({ number }) => number),
  z.object({ type: z.literal('sip'), sipUri: z.string() }).transform(({ sipUri }) => sipUri),
]);

const verb = z.union([
  z
    .object({
      verb: z.literal('listen'),
      url: z.string(),
      actionHook: z.url(),
      sampleRate: z.int(),
      bidirectionalAudio: z.object({ enabled: z.literal(true), streaming: z.literal(true) }),
    })
    .transform(({ url, sampleRate, actionHook }): Instruction[] => [
      { name: 'Stream', url, sampleRate },
      { name: 'Webhook', url: actionHook },
    ]),
  z
    .object({ verb: z.literal('redirect'), actionHook: z.url() })
    .transform(({ actionHook: url }): Instruction[] => [{ name: 'Webhook', url }]),
  z
    .object({ verb: z.literal('dial'), target: z.tuple([target]) })
    .transform((dial): Instruction[] => [{ name: 'Dial', target: dial.target[0] }]),
  z.object({ verb: z.literal('sip:decline') }).transform((): Instruction[] => [{ name: 'Reject', reason: 'busy' }]),
  z.object({ verb: z.literal('hangup') }).transform((): Instruction[] => [{ name: 'Hangup' }]),
]);
const verbs = z.array(verb);

const hook = z.object({ url: z.url() }).transform(({ url }) => url);
const required = z.string().min(1);
/** With no `application_sid`, jambonz demands all five speech settings. */
const callRequest = z.object({
  to: target,
  from: z.string(),
  call_hook: hook,
  call_status_hook: hook,
  timeout: z.int(),
  speech_synthesis_vendor: required,
  speech_synthesis_language: required,
  speech_synthesis_voice: required,
  speech_recognizer_vendor: required,
  speech_recognizer_language: required,
});

export const jambonzSimulator: GatewaySimulator = {
  config: (webhookSecret) => ({ webhookSecret }),
  request({ url, fields }, { id, from, to, outbound, streamed, secret }) {
    const call_status = streamed || outbound ? 'in-progress' : 'trying';
    const body = JSON.stringify({
      call_sid: id,
      direction: outbound ? 'outbound' : 'inbound',
      from,
      to,
      call_status,
      ...fields,
    });
    const signed: WebhookFields =
      secret === undefined ? {} : { 'jambonz-signature': signJambonz(secret, body, nowSeconds()) };
    return { url, headers: { ...JSON_BODY, ...signed }, body };
  },
  read: (body) => verbs.parse(JSON.parse(body || '[]')).flat(),
  protocol: 'audio.jambonz.org',
  serializer: (stream, { id, from, to }) =>
    audioForkSerializer(stream, { sampleRate: stream.sampleRate, mixType: 'mono', callSid: id, from, to }),
  rest: {
    path: `/v1/Accounts/${ACCOUNT_SID}/Calls`,
    account: (apiKey) => ({ accountSid: ACCOUNT_SID, apiKey }),
    accepts: (authorization, secret) => authorization === `Bearer ${secret}`,
    read(body) {
      const { to, from, call_hook, call_status_hook, timeout } = callRequest.parse(JSON.parse(body));
      return { to, from, answerUrl: call_hook, statusUrl: call_status_hook, ringSeconds: timeout };
    },
    created: (sid) => ({ sid }),
    status: (outcome) => ({ call_status: outcome.replace('_', '-') }),
  },
};
