// Asterisk and FreeSWITCH, under the dialplans in the manual.
import { byteLengthOf, pcm16, TELEPHONE } from '@trunkline/audio';
import { basic } from '@trunkline/gateways';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import { audioFork } from './audio-fork.ts';
import type {
  Instruction,
  Order,
  Party,
  SimulatedDialect,
  SimulatedSerializer,
  StreamInstruction,
  WebhookFields,
} from './dialect.ts';
import { formRequest } from './markup.ts';

const MAX_COMMAND_BYTES = 128;

export function basicHeader({ secret }: Party): WebhookFields {
  return secret === undefined ? {} : { authorization: basic('trunkline', secret) };
}

/** `streamAt` is given the second and third words of a `connect`, and the URL that said them. */
function dialplan(
  streamAt: (where: string, format: string, askedUrl: string) => StreamInstruction,
): Omit<SimulatedDialect, 'wording'> {
  return {
    config: (password) => ({ password }),
    request: (ask, party) => formRequest(ask, { from: party.from, to: party.to }, () => basicHeader(party)),
    read(body, { url }): Instruction[] {
      const [word = '', where = '', format = '', next = ''] = body.split('|');
      if (word === 'connect') return [streamAt(where, format, url), { name: 'Ask', url: next }];
      if (word === 'ask') return [{ name: 'Ask', url: where }];
      if (word === 'transfer') return [{ name: 'Dial', target: where }];
      return [word === 'busy' ? { name: 'Reject', reason: word } : { name: 'Hangup' }];
    },
    upgradeHeaders: (_url, party) => basicHeader(party),
  };
}

function chanWebsocket({ sampleRate = 8000 }: StreamInstruction, { id: channel_id }: Party): SimulatedSerializer {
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
    text(message = {}): Order {
      const { command, correlation_id } = message;
      if (JSON.stringify(message).length > MAX_COMMAND_BYTES) return { fault: 'a command is too long' };
      if (Object.is(command, 'MARK_MEDIA'))
        return { mark: () => ({ event: 'MEDIA_MARK_PROCESSED', channel_id, correlation_id }) };
      return Object.is(command, 'FLUSH_MEDIA') ? { clear: true } : { fault: 'not MARK_MEDIA or FLUSH_MEDIA' };
    },
  };
}

export const asterisk: SimulatedDialect = {
  ...dialplan((token, codec, askedUrl) => ({
    name: 'Stream',
    url: askedUrl.replace(/^http(.*\/asterisk)\/.*/, `ws$1/stream?token=${token}`),
    sampleRate: codec === 'ulaw' ? 8000 : 16_000,
  })),
  protocol: 'media',
  wording: chanWebsocket,
};

export const freeswitch: SimulatedDialect = {
  ...dialplan((url, rate) => ({ name: 'Stream', url, sampleRate: Number(rate) })),
  protocol: 'audio.drachtio.org',
  wording: (stream) => audioFork(stream, {}),
};
