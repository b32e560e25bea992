import { z } from 'zod';
import { audioFork } from '../family/audio-fork.ts';
import { dialplanControl } from '../family/dialplan.ts';
import { gateFor, gateSettings } from '../family/gate.ts';
import { sampleRateSetting } from '../family/settings.ts';
import { mediaIn } from '../family/stream.ts';
import type { WebhookGateway } from '../gateway.ts';

const config = z.strictObject({ ...gateSettings('FREESWITCH_PASSWORD'), sampleRate: sampleRateSetting });

export const freeswitch = {
  kind: 'webhook',
  config,
  variables: ['FREESWITCH_PASSWORD'],
  authentication: { method: 'password', secret: (settings) => settings.password },
  control: (settings, node) =>
    dialplanControl(gateFor('freeswitch', settings, node), { connection: (url) => [url, String(settings.sampleRate)] }),
  media: ({ sampleRate }) => mediaIn(audioFork, sampleRate),
} satisfies WebhookGateway<z.output<typeof config>>;
