import { randomUUID } from 'node:crypto';
import { pcm16 } from '@trunkline/audio';
import { z } from 'zod';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import {
  type BotCommand,
  type GatewayCall,
  type GatewaySimulator,
  type Instruction,
  type SimulatedSerializer,
  type StreamInstruction,
  withQuery,
} from './gateway-simulator.ts';
import { basicHeader } from './pbx.ts';
import { readTwilioCommand } from './twilio.ts';

const CHUNK_MS = 100;

const answer = z.union([
  z.object({ url: z.string() }).transform(({ url }): Instruction[] => [{ name: 'Stream', url }]),
  z
    .object({ destination: z.object({ numbers: z.array(z.string()) }) })
    .transform(({ destination }) => destination.numbers.map((target): Instruction => ({ name: 'Dial', target }))),
]);

function serializer({ url }: StreamInstruction, { id: call_sid, from, to }: GatewayCall): SimulatedSerializer {
  const sampleRate = new URL(url).searchParams.get('sample-rate') ?? '8000';
  const stream_sid = randomUUID();
  const media_format = { encoding: 'base64', sample_rate: sampleRate, bit_rate: '128kbps' };
  let sequence = 0;
  const event = (name: string, body: object) => ({
    event: name,
    sequence_number: ++sequence,
    stream_sid,
    [name]: body,
  });
  return {
    format: pcm16(Number(sampleRate)),
    framesAtOnce: CHUNK_MS / CALLER_FRAME_MS,
    opening: [{ event: 'connected' }, event('start', { stream_sid, call_sid, from, to, media_format })],
    media: (payload, chunk) => JSON.stringify(event('media', { chunk, timestamp: String(chunk * CHUNK_MS), payload })),
    digit: (digit) => event('dtmf', { digit, duration: '160' }),
    stop: () => event('stop', { call_sid, reason: 'callended' }),
    text(message): BotCommand {
      const command =
        Object.is(message?.stream_sid, stream_sid) && readTwilioCommand(message, (name) => event('mark', { name }));
      if (!command) return { fault: "not a media, mark or clear message with this stream's stream_sid" };
      const misfit = 'play' in command && (command.play.length % 320 !== 0 || command.play.length < 3200);
      return misfit ? { fault: 'audio is under 3,200 bytes, or not a multiple of 320' } : command;
    },
  };
}

/** Runs the flow in the manual: a Voicebot applet and a Connect applet, twice over. */
export const exotelSimulator: GatewaySimulator = {
  config: (password) => ({ password }),
  begin(url) {
    const round = [url, withQuery(url, { applet: 'connect' })].map(
      (url): Instruction => ({ name: 'Webhook', url, keepsRemainingSteps: true }),
    );
    return [...round, ...round];
  },
  request: ({ url }, party) => ({
    url: withQuery(url, {
      CallSid: party.id,
      CallFrom: party.from,
      CallTo: party.to,
      Direction: 'incoming',
      flow_id: '1',
    }),
    headers: basicHeader(party),
  }),
  skipStatus: 410,
  read: (body) => answer.parse(JSON.parse(body)),
  // Exotel sends credentials only when the applet's URL is the stream's own.
  upgradeHeaders: (url, party) => (new URL(url).pathname.endsWith('/stream') ? basicHeader(party) : {}),
  serializer,
};
