import type { ListenerGateway, ListenerPlan } from '../listener.ts';
import { resolveSipSettings, type SipConfig, type SipSettings, sipConfig } from './config.ts';
import type { SipMediaParams } from './link.ts';
import { openSipListener } from './listener.ts';
import { sipMedia } from './media.ts';

export const sip = {
  kind: 'listener',
  config: sipConfig,
  variables: [],
  starterSettings: "allow: ['127.0.0.1']",
  plan(config, node): ListenerPlan<SipSettings, SipMediaParams> {
    const settings = resolveSipSettings(config, node);
    const { host, port, advertisedAddress, rtpPorts } = settings;
    return {
      settings,
      fixed: { host, port, advertisedAddress, rtpPorts },
      open: (admission) => openSipListener(settings, admission),
    };
  },
  media: () => sipMedia,
} satisfies ListenerGateway<SipConfig, SipMediaParams>;
