import { createPrivateKey } from 'node:crypto';
import { pcm16 } from '@trunkline/audio';
import { z } from 'zod';
import { type Dialect, digit } from '../family/dialect.ts';
import { optionalSetting, requiredSetting, sampleRateSetting, vendorUrl } from '../family/settings.ts';
import { mediaIn } from '../family/stream.ts';
import type { WebhookGateway } from '../gateway.ts';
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

function dialectAt(sampleRate: number): Dialect {
  return {
    vendor: 'Vonage',
    format: pcm16(sampleRate),
    binary: true,
    packing: { stepMs: 20, minMs: 20, split: true },
    message,
    wording: () => ({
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
  media: ({ sampleRate }) => mediaIn(dialectAt, sampleRate),
} satisfies WebhookGateway<VonageConfig>;
