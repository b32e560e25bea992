// Asterisk and FreeSWITCH, under the dialplans in the manual.
import { byteLengthOf, pcm16, TELEPHONE } from '@trunkline/audio';
import { basic } from '@trunkline/gateways';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import { audioForkSerializer } from './audio-fork.ts';
import type {
  BotCommand,
  GatewayCall,
  GatewaySimulator,
  Instruction,
  SimulatedSerializer,
  StreamInstruction,
  WebhookFields,
} from './gateway-simulator.ts';
import { formRequest } from './twiml.ts';

const MAX_COMMAND_BYTES = 128;

export function basicHeader({ secret }: GatewayCall): WebhookFields {
  return secret === undefined ? {} : { authorization: basic('trunkline', secret) };
}

/** `streamAt` is given the second and third fields of a `connect` reply, and the URL that sent the reply. */
function dialplan(
  streamAt: (where: string, format: string, webhookUrl: string) => StreamInstruction,
): Omit<GatewaySimulator, 'serializer'> {
  return {
    config: (password) => ({ password }),
    request: (webhook, party) => formRequest(webhook, { from: party.from, to: party.to }, () => basicHeader(party)),
    read(body, { url }): Instruction[] {
      const [word = '', where = '', format = '', next = ''] = body.split('|');
      if (word === 'connect') return [streamAt(where, format, url), { name: 'Webhook', url: next }];
      if (word === 'ask') return [{ name: 'Webhook', url: where }];
      if (word === 'transfer') return [{ name: 'Dial', target: where }];
      return [word === 'busy' ? { name: 'Reject', reason: word } : { name: 'Hangup' }];
    },
    upgradeHeaders: (_url, party) => basicHeader(party),
  };
}

function chanWebsocket({ sampleRate = 8000 }: StreamInstruction, { id: channel_id }: GatewayCall): SimulatedSerializer {
  const format = sampleRate === 8000 ? TELEPHONE : pcm16(sampleRate);
  const optimal_frame_size = byteLengthOf(format, CALLER_FRAME_MS);
  const codec = sampleRate === 8000 ? 'ulaw' : 'slin16';
  return {
    format,
    opening: [
      {
        event: 'MEDIA_START',
        channel_id,
        format: codec,
        optimal_frame_size,
        ptime: CALLER_FRAME_MS,
        channel_variables: {},
      },
    ],
    digit: (digit) => ({ event: 'DTMF_END', channel_id, digit }),
    binary: (play) => (play.length % optimal_frame_size === 0 ? { play } : { fault: 'audio ends in part of a frame' }),
    text(message = {}): BotCommand {
      const { command, correlation_id } = message;
      if (JSON.stringify(message).length > MAX_COMMAND_BYTES) return { fault: 'a command is too long' };
      if (Object.is(command, 'MARK_MEDIA'))
        return { mark: () => ({ event: 'MEDIA_MARK_PROCESSED', channel_id, correlation_id }) };
      return Object.is(command, 'FLUSH_MEDIA') ? { clear: true } : { fault: 'not MARK_MEDIA or FLUSH_MEDIA' };
    },
  };
}

export const asteriskSimulator: GatewaySimulator = {
  ...dialplan((token, codec, webhookUrl) => ({
    name: 'Stream',
    url: webhookUrl.replace(/^http(.*\/asterisk)\/.*/, `ws$1/stream?token=${token}`),
    sampleRate: codec === 'ulaw' ? 8000 : 16_000,
  })),
  protocol: 'media',
  serializer: chanWebsocket,
};

export const freeswitchSimulator: GatewaySimulator = {
  ...dialplan((url, rate) => ({ name: 'Stream', url, sampleRate: Number(rate) })),
  protocol: 'audio.drachtio.org',
  serializer: (stream) => audioForkSerializer(stream, {}),
};
