import { createPrivateKey } from 'node:crypto';
import { pcm16 } from '@trunkline/audio';
import { z } from 'zod';
import type { WebhookGateway } from '../gateway.ts';
import { optionalSetting, requiredSetting, sampleRateSetting, vendorUrl } from '../settings.ts';
import { digit, type StreamProtocol } from '../websocket/protocol.ts';
import { webSocketMedia } from '../websocket/stream.ts';
import { vonageControl } from './control.ts';

function isRsaKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === 'rsa';
  } catch {
    return false;
  }
}

const config = z.strictObject({
  signatureSecret: requiredSetting('VONAGE_SIGNATURE_SECRET', 'Signs webhooks and streams.'),
  applicationId: optionalSetting('VONAGE_APPLICATION_ID', 'For dialling out.'),
  privateKey: optionalSetting('VONAGE_PRIVATE_KEY', "The application's key in PEM, for dialling out.").refine(
    (pem) => pem === '' || isRsaKey(pem),
    "expected the text of the application's private.key, not its path",
  ),
  sampleRate: sampleRateSetting,
  url: vendorUrl('https://api.nexmo.com'),
});

export type VonageConfig = z.output<typeof config>;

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
  config,
  variables: ['VONAGE_SIGNATURE_SECRET'],
  needsPublicUrl: true,
  authentication: { method: 'signature', secret: (settings) => settings.signatureSecret },
  control: vonageControl,
  media: ({ sampleRate }) => webSocketMedia(protocolAt, sampleRate),
} satisfies WebhookGateway<VonageConfig>;
