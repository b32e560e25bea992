import { pcm16, TELEPHONE } from '@trunkline/audio';
import { z } from 'zod';
import { type Dialect, digit } from '../family/dialect.ts';
import { dialplanControl } from '../family/dialplan.ts';
import { gateFor, gateSettings } from '../family/gate.ts';
import { sampleRateSetting } from '../family/settings.ts';
import { mediaIn } from '../family/stream.ts';
import type { WebhookGateway } from '../gateway.ts';

const config = z.strictObject({ ...gateSettings('ASTERISK_PASSWORD'), sampleRate: sampleRateSetting });

const codecAt = (sampleRate: number) => (sampleRate === 8000 ? 'ulaw' : 'slin16');

const message = z.object({
  event: z.string(),
  format: z.string().optional(),
  digit: digit.optional(),
  correlation_id: z.string().optional(),
});

function dialectAt(sampleRate: number): Dialect {
  return {
    vendor: 'chan_websocket (dial with the option f(json))',
    format: sampleRate === 8000 ? TELEPHONE : pcm16(sampleRate),
    binary: true,
    inBandKeys: true,
    // Asterisk drops what is left over from its frames.
    packing: { stepMs: 20, minMs: 20 },
    message: message.transform(({ format, digit, correlation_id: mark }) => ({
      wrongFormat: format !== codecAt(sampleRate) && format,
      digit,
      mark,
    })),
    wording: () => ({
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
  control: (settings, node) =>
    dialplanControl(gateFor('asterisk', settings, node), {
      // The socket's address is fixed in websocket_client.conf. A dialplan can add only a query.
      connection: (url) => [url.slice(url.lastIndexOf('/') + 1), codecAt(settings.sampleRate)],
    }),
  media: ({ sampleRate }) => mediaIn(dialectAt, sampleRate),
} satisfies WebhookGateway<z.output<typeof config>>;
