import { z } from 'zod';
import { allowConfig, LOOPBACK, listensOnLoopback } from '../allow-list.ts';
import type { ListenerGateway, ListenerPlan } from '../listener.ts';
import { AudioSocketListener, type AudioSocketSettings } from './listener.ts';
import { type AudioSocketParams, audioSocketMedia } from './media.ts';

const config = z.strictObject({
  host: z.string().min(1).optional().describe("The address that Asterisk connects to. Default: the node's host."),
  port: z.int().min(0).max(65_535).default(9092).describe('The TCP port that Asterisk connects to.'),
  allow: allowConfig.describe('The addresses and ranges that may connect. AudioSocket has no passwords.'),
  sampleRate: z
    .literal([8000, 16_000, 24_000, 48_000])
    .default(8000)
    .describe("The rate of the dialplan's codec: 8000 for slin, 16000 for slin16."),
  agent: z.string().min(1).optional().describe('Answers the calls whose dialplan names no agent.'),
});

export const audiosocket = {
  kind: 'listener',
  config,
  variables: [],
  plan({ port, allow, sampleRate, agent, ...rest }, node): ListenerPlan<AudioSocketSettings, AudioSocketParams> {
    const host = rest.host ?? node.host;
    if (allow.length === 0 && !listensOnLoopback(host)) {
      throw new Error(
        `gateways.audiosocket: anyone who can reach ${host} could call. Set allow to Asterisk's address.`,
      );
    }
    const settings = { host, port, agent, allow: allow.length > 0 ? allow : LOOPBACK };
    return {
      settings,
      fixed: { host, port, sampleRate },
      open: (admission) => AudioSocketListener.open(settings, admission),
    };
  },
  media: ({ sampleRate }) => audioSocketMedia(sampleRate),
} satisfies ListenerGateway<z.output<typeof config>, AudioSocketParams>;
