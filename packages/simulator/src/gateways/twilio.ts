import { randomBytes } from 'node:crypto';
import { TELEPHONE } from '@trunkline/audio';
import { basic, signTwilio } from '@trunkline/gateways';
import { z } from 'zod';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import type {
  BotCommand,
  CalleeOutcome,
  GatewayCall,
  GatewaySimulator,
  SimulatedSerializer,
  StreamInstruction,
  UnknownJson,
  WebhookFields,
} from './gateway-simulator.ts';
import { childrenOf, formRequest, readTwiml, type StreamReader } from './twiml.ts';

const ACCOUNT_SID = `AC${'5'.repeat(32)}`;
const INVALID = { fault: "31951: not a media, mark or clear message with this stream's streamSid" };

const callSidOf = (id: string) => `CA${id.replaceAll('-', '')}`;

export function twimlFields(party: GatewayCall): WebhookFields {
  const { from, to } = party;
  return {
    AccountSid: ACCOUNT_SID,
    ApiVersion: '2010-04-01',
    CallSid: callSidOf(party.id),
    CallStatus: party.streamed || party.outbound ? 'in-progress' : 'ringing',
    Called: to,
    Caller: from,
    Direction: party.outbound ? 'outbound-api' : 'inbound',
    From: from,
    To: to,
  };
}

export const readTwimlStream: StreamReader = (stream, parent) => {
  const { url } = stream.attributes;
  if (parent !== 'Connect' || !url) throw new Error('<Connect> has no <Stream url>');
  if (!/^wss?:\/\/[^?]+$/.test(url)) throw new Error('a <Stream> needs a WebSocket URL with no query string');
  const parameters = childrenOf(stream, 'Parameter').map(({ attributes }) => [attributes.name, attributes.value ?? '']);
  return { name: 'Stream', url, parameters: Object.fromEntries(parameters) };
};

/** Reads the messages that Twilio and its close copies share. `echo` writes the reply to a mark. */
export function readTwilioCommand(
  message: UnknownJson | undefined,
  echo: (name: string) => object,
): BotCommand | undefined {
  const [event, payload, name]: unknown[] = [message?.event, message?.media?.payload, message?.mark?.name];
  if (event === 'media' && typeof payload === 'string') return { play: Buffer.from(payload, 'base64') };
  if (event === 'mark' && typeof name === 'string') return { mark: () => echo(name) };
  return event === 'clear' ? { clear: true } : undefined;
}

export const readTwimlCallRequest = z
  .object({ To: z.string(), From: z.string(), Url: z.url(), StatusCallback: z.url(), Timeout: z.coerce.number().int() })
  .transform(({ To: to, From: from, Url: answerUrl, StatusCallback: statusUrl, Timeout: ringSeconds }) => {
    return { to, from, answerUrl, statusUrl, ringSeconds };
  });

export const twimlStatus = (outcome: CalleeOutcome): WebhookFields => ({ CallStatus: outcome.replace('_', '-') });

function signature({ secret }: GatewayCall, url: string, form?: URLSearchParams): WebhookFields {
  return secret === undefined ? {} : { 'x-twilio-signature': signTwilio(secret, url, form) };
}

/** Keys are in the order that Twilio sends them, since servers have fast paths that rely on it. */
function serializer({ parameters: customParameters = {} }: StreamInstruction, party: GatewayCall): SimulatedSerializer {
  const streamSid = `MZ${randomBytes(16).toString('hex')}`;
  const ids = { accountSid: ACCOUNT_SID, callSid: callSidOf(party.id) };
  const mediaFormat = { encoding: 'audio/x-mulaw', sampleRate: 8000, channels: 1 };
  const start = {
    accountSid: ACCOUNT_SID,
    streamSid,
    callSid: ids.callSid,
    tracks: ['inbound'],
    mediaFormat,
    customParameters,
  };
  let sequence = 0;
  const next = () => String(++sequence);
  const echo = (name: string) => ({ event: 'mark', sequenceNumber: next(), streamSid, mark: { name } });
  return {
    format: TELEPHONE,
    echoesCleared: true,
    opening: [
      { event: 'connected', protocol: 'Call', version: '1.0.0' },
      { event: 'start', sequenceNumber: next(), start, streamSid },
    ],
    media: (base64, chunk) =>
      `{"event":"media","sequenceNumber":"${++sequence}","media":{"track":"inbound","chunk":"${chunk}",` +
      `"timestamp":"${(chunk - 1) * CALLER_FRAME_MS}","payload":"${base64}"},"streamSid":"${streamSid}"}`,
    digit: (digit) => ({ event: 'dtmf', streamSid, sequenceNumber: next(), dtmf: { track: 'inbound_track', digit } }),
    stop: () => ({ event: 'stop', sequenceNumber: next(), stop: ids, streamSid }),
    text: (message) => (Object.is(message?.streamSid, streamSid) && readTwilioCommand(message, echo)) || INVALID,
  };
}

export const twilioSimulator: GatewaySimulator = {
  config: (authToken) => ({ authToken }),
  request: (webhook, party) =>
    formRequest(webhook, twimlFields(party), (url, form) => ({
      'user-agent': 'TwilioProxy/1.1',
      ...signature(party, url, form),
    })),
  read: (body, { url }) => readTwiml(body, url, readTwimlStream),
  upgradeHeaders: (url, party) => ({ 'user-agent': 'Twilio.TmeWs/1.0', ...signature(party, url) }),
  serializer,
  rest: {
    path: `/2010-04-01/Accounts/${ACCOUNT_SID}/Calls.json`,
    account: () => ({ accountSid: ACCOUNT_SID }),
    accepts: (authorization, secret) => authorization === basic(ACCOUNT_SID, secret),
    read: (body) => readTwimlCallRequest.parse(Object.fromEntries(new URLSearchParams(body))),
    created: (id) => ({ sid: callSidOf(id), status: 'queued' }),
    status: twimlStatus,
  },
};
