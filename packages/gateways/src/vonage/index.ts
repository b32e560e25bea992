import { pcm16 } from '@trunkline/audio';
import { z } from 'zod';
import type { WebhookGateway } from '../gateway.ts';
import { digit, type StreamProtocol } from '../websocket/protocol.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { type VonageConfig, vonageConfig, vonageControl } from './control.ts';

const message = z
  .object({ event: z.string(), digit: digit.optional(), payload: z.object({ mark: z.string().optional() }).optional() })
  .transform(({ digit, payload }) => ({ digit, mark: payload?.mark }));

function protocolAt(sampleRate: number): StreamProtocol {
  return {
    vendor: 'Vonage',
    format: pcm16(sampleRate),
    binary: true,
    packetSizes: { stepMs: 20, minMs: 20, split: true },
    message,
    serializer: () => ({
      clear: '{"action":"clear"}',
      mark: (mark) => JSON.stringify({ action: 'notify', payload: { mark } }),
    }),
  };
}

export const vonage = {
  kind: 'webhook',
  config: vonageConfig,
  variables: ['VONAGE_SIGNATURE_SECRET'],
  needsPublicUrl: true,
  authentication: { method: 'signature', secret: (settings) => settings.signatureSecret },
  control: vonageControl,
  media: ({ sampleRate }) => webSocketMedia(protocolAt, sampleRate),
} satisfies WebhookGateway<VonageConfig>;
