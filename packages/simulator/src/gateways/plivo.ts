import { randomInt, randomUUID } from 'node:crypto';
import { TELEPHONE } from '@trunkline/audio';
import { basic, signPlivo } from '@trunkline/gateways';
import { z } from 'zod';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import type {
  BotCommand,
  GatewayCall,
  GatewaySimulator,
  SimulatedSerializer,
  StreamInstruction,
  WebhookFields,
} from './gateway-simulator.ts';
import { twimlStatus } from './twilio.ts';
import { formRequest, readTwiml, type StreamReader } from './twiml.ts';

const AUTH_ID = 'MASIMULATEDSIMULATED';
const MULAW = 'audio/x-mulaw';

const command = z.discriminatedUnion('event', [
  z.object({
    event: z.literal('playAudio'),
    media: z.object({ contentType: z.literal(MULAW), sampleRate: z.literal(8000), payload: z.string() }),
  }),
  z.object({ event: z.literal('checkpoint'), streamId: z.string(), name: z.string() }),
  z.object({ event: z.literal('clearAudio'), streamId: z.string() }),
  z.object({ event: z.literal('sendDTMF'), dtmf: z.string() }),
]);

const callRequest = z.object({
  to: z.string(),
  from: z.string(),
  answer_url: z.url(),
  hangup_url: z.url(),
  ring_timeout: z.int(),
});

function signature({ secret }: GatewayCall, url: string, form?: URLSearchParams): WebhookFields {
  if (secret === undefined) return {};
  const nonce = String(randomInt(2 ** 47));
  return { 'x-plivo-signature-v3': signPlivo(secret, url, nonce, form), 'x-plivo-signature-v3-nonce': nonce };
}

const readStream: StreamReader = ({ attributes, text }, parent) => {
  const { bidirectional, keepCallAlive, contentType } = attributes;
  if (
    parent === 'Response' &&
    bidirectional === 'true' &&
    keepCallAlive === 'true' &&
    contentType === `${MULAW};rate=8000`
  ) {
    return { name: 'Stream', url: text.trim() };
  }
  throw new Error('the simulated Plivo needs a bidirectional μ-law <Stream> with keepCallAlive');
};

function serializer(_stream: StreamInstruction, { id: callId }: GatewayCall): SimulatedSerializer {
  const streamId = randomUUID();
  const mediaFormat = { encoding: MULAW, sampleRate: 8000 };
  let sequence = 0;
  const event = (name: string, rest: object) => ({ sequenceNumber: sequence++, streamId, event: name, ...rest });
  const media = (payload: string, chunk: number) => ({
    track: 'inbound',
    timestamp: String(chunk * CALLER_FRAME_MS),
    chunk,
    payload,
  });
  const start = { callId, streamId, accountId: AUTH_ID, tracks: ['inbound'], mediaFormat };
  return {
    format: TELEPHONE,
    opening: [{ sequenceNumber: sequence++, event: 'start', start, extra_headers: '{}' }],
    media: (payload, chunk) => JSON.stringify(event('media', { media: media(payload, chunk), extra_headers: '{}' })),
    digit: (digit) => event('dtmf', { dtmf: { track: 'inbound', digit } }),
    text(message): BotCommand {
      const { data } = command.safeParse(message);
      if (!data || ('streamId' in data && data.streamId !== streamId))
        return { fault: 'not a command for this stream' };
      if (data.event === 'playAudio') return { play: Buffer.from(data.media.payload, 'base64') };
      if (data.event === 'checkpoint') return { mark: () => event('playedStream', { name: data.name }) };
      return data.event === 'sendDTMF' ? { digits: data.dtmf } : { clear: true };
    },
  };
}

export const plivoSimulator: GatewaySimulator = {
  config: (authToken) => ({ authToken }),
  request(webhook, party) {
    const fields = {
      CallUUID: party.id,
      From: party.from.replace('+', ''),
      To: party.to.replace('+', ''),
      Direction: party.outbound ? 'outbound' : 'inbound',
      Event: party.streamed ? 'Redirect' : 'StartApp',
    };
    return formRequest(webhook, fields, (url, form) => signature(party, url, form));
  },
  read: (body, { url }) => readTwiml(body, url, readStream),
  upgradeHeaders: (url, party) => signature(party, url.replace(/^wss?/, 'http')),
  serializer,
  rest: {
    path: `/v1/Account/${AUTH_ID}/Call/`,
    account: () => ({ authId: AUTH_ID }),
    accepts: (authorization, secret) => authorization === basic(AUTH_ID, secret),
    read(body) {
      const { to, from, answer_url, hangup_url, ring_timeout } = callRequest.parse(JSON.parse(body));
      return { to, from, answerUrl: answer_url, statusUrl: hangup_url, ringSeconds: ring_timeout };
    },
    created: (id) => ({ message: 'call fired', request_uuid: id }),
    status: (outcome) => ({ Event: 'Hangup', ...twimlStatus(outcome) }),
  },
};
