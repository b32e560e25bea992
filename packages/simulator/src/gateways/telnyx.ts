import { createHash, createPrivateKey, type KeyObject, randomUUID, sign } from 'node:crypto';
import { TELEPHONE } from '@trunkline/audio';
import { type CodecName, encoderFor } from '@trunkline/sip';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import {
  type BotCommand,
  type GatewayCall,
  type GatewaySimulator,
  nowSeconds,
  type SimulatedSerializer,
  type StreamInstruction,
  type WebhookFields,
} from './gateway-simulator.ts';
import { readTwilioCommand, readTwimlCallRequest, readTwimlStream, twimlFields, twimlStatus } from './twilio.ts';
import { formRequest, readTwiml, type StreamReader } from './twiml.ts';

const ACCOUNT_SID = 'simulated-account';
/** An Ed25519 key in PKCS #8, up to its seed. */
const KEY_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** Only Telnyx has an account's real private key, so the simulator derives a key from the secret. */
function keyFrom(secret: string): KeyObject {
  const key = Buffer.concat([KEY_PREFIX, createHash('sha256').update(secret).digest()]);
  return createPrivateKey({ key, format: 'der', type: 'pkcs8' });
}

function signature({ secret }: GatewayCall, form: URLSearchParams): WebhookFields {
  if (secret === undefined) return {};
  const timestamp = String(nowSeconds());
  const signed = sign(null, Buffer.from(`${timestamp}|${form}`), keyFrom(secret));
  return { 'telnyx-timestamp': timestamp, 'telnyx-signature-ed25519': signed.toString('base64') };
}

const readStream: StreamReader = (stream, parent) => {
  if (stream.attributes.bidirectionalMode !== 'rtp') throw new Error('the simulated Telnyx plays no MP3');
  return readTwimlStream(stream, parent);
};

const callRequest = readTwimlCallRequest.refine(
  ({ ringSeconds }) => ringSeconds >= 5 && ringSeconds <= 120,
  'Timeout is 5 to 120',
);

/** Turns base64 μ-law into the call's own codec, in which Telnyx streams where it cannot transcode. */
function transcoder(codec: CodecName): (base64: string) => string {
  if (codec === 'PCMU') return (base64) => base64;
  const encode = encoderFor(codec, TELEPHONE);
  return (base64) => Buffer.from(encode(Buffer.from(base64, 'base64'))).toString('base64');
}

function serializer(_stream: StreamInstruction, { id, from, to, codec = 'PCMU' }: GatewayCall): SimulatedSerializer {
  const stream_id = randomUUID();
  const media_format = { encoding: codec, sample_rate: 8000, channels: 1 };
  const transcode = transcoder(codec);
  let sequence = 0;
  const event = (name: string, body: object) => ({
    event: name,
    sequence_number: String(++sequence),
    [name]: body,
    stream_id,
  });
  const media = (payload: string, chunk: number) =>
    event('media', {
      track: 'inbound',
      chunk: String(chunk),
      timestamp: String((chunk - 1) * CALLER_FRAME_MS),
      payload,
    });
  return {
    format: TELEPHONE,
    echoesCleared: true,
    opening: [
      { event: 'connected', version: '1.0.0' },
      event('start', { call_control_id: id, from, to, media_format }),
    ],
    media: (payload, chunk) => JSON.stringify(media(transcode(payload), chunk)),
    digit: (digit) => event('dtmf', { digit }),
    stop: () => event('stop', { call_control_id: id }),
    text(message): BotCommand {
      const command = readTwilioCommand(message, (name) => event('mark', { name }));
      if (!command) return { fault: '100003: malformed frame' };
      return 'play' in command && command.play.length < 160 ? { fault: '100004: less than 20 ms of audio' } : command;
    },
  };
}

export const telnyxSimulator: GatewaySimulator = {
  config: (apiKey) => ({
    apiKey,
    publicKey: Buffer.from(keyFrom(apiKey).export({ format: 'jwk' }).x ?? '', 'base64url').toString('base64'),
  }),
  request: (webhook, party) => formRequest(webhook, twimlFields(party), (_url, form) => signature(party, form)),
  read: (body, { url }) => readTwiml(body, url, readStream),
  serializer,
  rest: {
    path: `/v2/texml/Accounts/${ACCOUNT_SID}/Calls`,
    account: () => ({ accountSid: ACCOUNT_SID, applicationSid: 'simulated-application' }),
    accepts: (authorization, secret) => authorization === `Bearer ${secret}`,
    read: (body) => callRequest.parse(JSON.parse(body)),
    created: () => ({ status: 'queued' }),
    status: twimlStatus,
  },
};
