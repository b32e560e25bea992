import { pcm16, TELEPHONE } from '@trunkline/audio';
import { z } from 'zod';
import type { WebhookGateway } from '../gateway.ts';
import { sampleRateSetting } from '../settings.ts';
import { basicAuthSettings, createBasicAuth } from '../webhook/basic-auth.ts';
import { dialplanControl } from '../webhook/dialplan.ts';
import { digit, type StreamProtocol } from '../websocket/protocol.ts';
import { webSocketMedia } from '../websocket/stream.ts';

const config = z.strictObject({ ...basicAuthSettings('ASTERISK_PASSWORD'), sampleRate: sampleRateSetting });

const codecAt = (sampleRate: number) => (sampleRate === 8000 ? 'ulaw' : 'slin16');

const message = z.object({
  event: z.string(),
  format: z.string().optional(),
  digit: digit.optional(),
  correlation_id: z.string().optional(),
});

function protocolAt(sampleRate: number): StreamProtocol {
  return {
    vendor: 'chan_websocket (dial with the option f(json))',
    format: sampleRate === 8000 ? TELEPHONE : pcm16(sampleRate),
    binary: true,
    inBandKeys: true,
    // Asterisk drops any audio that does not fill a whole frame.
    packetSizes: { stepMs: 20, minMs: 20 },
    message: message.transform(({ format, digit, correlation_id: mark }) => ({
      wrongFormat: format !== codecAt(sampleRate) && format,
      digit,
      mark,
    })),
    serializer: () => ({
      clear: '{"command":"FLUSH_MEDIA"}',
      mark: (name) => JSON.stringify({ command: 'MARK_MEDIA', correlation_id: name }),
    }),
  };
}

export const asterisk = {
  kind: 'webhook',
  config,
  variables: ['ASTERISK_PASSWORD'],
  authentication: { method: 'password', secret: (settings) => settings.password },
  control(settings, node) {
    // The socket's address is fixed in websocket_client.conf. A dialplan can add only a query.
    const connection = (url: string) => [url.slice(url.lastIndexOf('/') + 1), codecAt(settings.sampleRate)] as const;
    return dialplanControl(createBasicAuth('asterisk', settings, node), connection);
  },
  media: ({ sampleRate }) => webSocketMedia(protocolAt, sampleRate),
} satisfies WebhookGateway<z.output<typeof config>>;
