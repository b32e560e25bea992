import { createHash, generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID, verify } from 'node:crypto';
import { byteLengthOf, pcm16 } from '@trunkline/audio';
import { signJwt } from '@trunkline/gateways';
import { z } from 'zod';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import {
  type BotCommand,
  type GatewayCall,
  type GatewaySimulator,
  type Instruction,
  JSON_BODY,
  nowSeconds,
  type SimulatedSerializer,
  type StreamInstruction,
  type WebhookFields,
  withQuery,
} from './gateway-simulator.ts';

const urls = z.tuple([z.url()]);
const phone = z
  .object({ type: z.literal('phone'), number: z.string().regex(/^\d+$/) })
  .transform(({ number }) => `+${number}`);
const target = z.union([phone, z.object({ type: z.literal('sip'), uri: z.string() }).transform(({ uri }) => uri)]);
const socket = z.object({ type: z.literal('websocket'), uri: z.string(), 'content-type': z.string() });

const action = z.union([
  z
    .object({ action: z.literal('connect'), endpoint: z.tuple([socket]), eventUrl: urls.optional() })
    .transform(({ endpoint: [{ uri, 'content-type': type }], eventUrl = [] }): Instruction[] => [
      { name: 'Stream', url: uri, sampleRate: Number(type.split('rate=')[1]) },
      ...eventUrl.map((url): Instruction => ({ name: 'Webhook', url, fields: { status: 'disconnected', to: uri } })),
    ]),
  z
    .object({ action: z.literal('connect'), endpoint: z.tuple([target]) })
    .transform(({ endpoint }): Instruction[] => [{ name: 'Dial', target: endpoint[0] }]),
  z
    .object({ action: z.literal('notify'), eventUrl: urls })
    .transform(({ eventUrl }): Instruction[] => [{ name: 'Webhook', url: eventUrl[0] }]),
]);
const actions = z.array(action);

const callRequest = z.object({
  to: z.tuple([target]),
  from: phone,
  answer_url: urls,
  event_url: urls,
  ringing_timer: z.int().min(1).max(120),
});

let application: KeyPairKeyObjectResult | undefined;
const applicationKeys = () => (application ??= generateKeyPairSync('rsa', { modulusLength: 2048 }));

function signature({ secret }: GatewayCall, body?: string): WebhookFields {
  if (secret === undefined) return {};
  const payload_hash = body && createHash('sha256').update(body).digest('hex');
  return {
    authorization: `Bearer ${signJwt(secret, { iat: nowSeconds(), jti: randomUUID(), iss: 'Vonage', payload_hash })}`,
  };
}

function serializer({ sampleRate = 8000 }: StreamInstruction): SimulatedSerializer {
  const format = pcm16(sampleRate);
  return {
    format,
    opening: [{ event: 'websocket:connected', 'content-type': `audio/l16;rate=${sampleRate}` }],
    digit: (digit) => ({ event: 'websocket:dtmf', digit, duration: 260 }),
    binary: (play) =>
      play.length === byteLengthOf(format, CALLER_FRAME_MS) ? { play } : { fault: 'audio is not 20 ms long' },
    text(message): BotCommand {
      const { action, payload } = message ?? {};
      if (Object.is(action, 'notify')) return { mark: () => ({ event: 'websocket:notify', payload }) };
      return Object.is(action, 'clear') ? { clear: true } : { fault: 'not a clear or a notify' };
    },
  };
}

export const vonageSimulator: GatewaySimulator = {
  config: (signatureSecret) => ({ signatureSecret }),
  // An application's answer URL is a GET unless it is told otherwise.
  begin: (url) => [{ name: 'Webhook', url, method: 'GET' }],
  request({ url, method, fields }, party) {
    const all = { from: party.from.replace('+', ''), to: party.to.replace('+', ''), uuid: party.id, ...fields };
    if (method === 'GET') return { url: withQuery(url, all), headers: signature(party) };
    const body = JSON.stringify(all);
    return { url, headers: { ...JSON_BODY, ...signature(party, body) }, body };
  },
  read: (body) => actions.parse(JSON.parse(body || '[]')).flat(),
  upgradeHeaders: (_url, party) => signature(party),
  serializer,
  rest: {
    path: '/v1/calls',
    account: () => ({
      applicationId: 'simulated-application',
      privateKey: String(applicationKeys().privateKey.export({ type: 'pkcs8', format: 'pem' })),
    }),
    accepts(authorization) {
      const [, signed = '', given = ''] = /^Bearer (.+)\.(.+)$/.exec(authorization) ?? [];
      return verify('sha256', Buffer.from(signed), applicationKeys().publicKey, Buffer.from(given, 'base64url'));
    },
    read(body) {
      const { to, from, answer_url, event_url, ringing_timer } = callRequest.parse(JSON.parse(body));
      return { to: to[0], from, answerUrl: answer_url[0], statusUrl: event_url[0], ringSeconds: ringing_timer };
    },
    created: (uuid) => ({ uuid, status: 'started', direction: 'outbound' }),
    status: (outcome) => ({ status: outcome === 'no_answer' ? 'timeout' : outcome }),
  },
};
