import { z } from 'zod';
import { audioFork } from '../family/audio-fork.ts';
import { dialplanControl } from '../family/dialplan.ts';
import { gateFor, gateSettings } from '../family/gate.ts';
import { sampleRateSetting } from '../family/settings.ts';
import { mediaIn } from '../family/stream.ts';
import type { Gateway } from '../gateway.ts';

const config = z.strictObject({ ...gateSettings('FREESWITCH_PASSWORD'), sampleRate: sampleRateSetting });

export const freeswitch = {
  config,
  control: (settings, node) =>
    dialplanControl(gateFor('freeswitch', settings, node), { connection: (url) => [url, String(settings.sampleRate)] }),
  media: ({ sampleRate }) => mediaIn(audioFork, sampleRate),
} satisfies Gateway<z.output<typeof config>>;
