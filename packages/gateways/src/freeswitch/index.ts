import { z } from 'zod';
import type { WebhookGateway } from '../gateway.ts';
import { sampleRateSetting } from '../settings.ts';
import { basicAuthSettings, createBasicAuth } from '../webhook/basic-auth.ts';
import { dialplanControl } from '../webhook/dialplan.ts';
import { audioFork } from '../websocket/audio-fork.ts';
import { webSocketMedia } from '../websocket/stream.ts';

const config = z.strictObject({ ...basicAuthSettings('FREESWITCH_PASSWORD'), sampleRate: sampleRateSetting });

export const freeswitch = {
  kind: 'webhook',
  config,
  variables: ['FREESWITCH_PASSWORD'],
  authentication: { method: 'password', secret: (settings) => settings.password },
  control: (settings, node) =>
    dialplanControl(createBasicAuth('freeswitch', settings, node), (url) => [url, String(settings.sampleRate)]),
  media: ({ sampleRate }) => webSocketMedia(audioFork, sampleRate),
} satisfies WebhookGateway<z.output<typeof config>>;
