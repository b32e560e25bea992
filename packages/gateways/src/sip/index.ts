import type { ListenerGateway, ListenerPlan } from '../direct.ts';
import { type SipConfig, type SipSettings, settle, sipConfig } from './config.ts';
import { openSipDoor } from './door.ts';
import { sipMedia } from './media.ts';

export const sip = {
  kind: 'listener',
  config: sipConfig,
  variables: [],
  starterSettings: "allow: ['127.0.0.1']",
  plan(config, node): ListenerPlan<SipSettings> {
    const settings = settle(config, node);
    const { host, port, advertisedAddress, rtpPorts } = settings;
    return {
      settings,
      fixed: { host, port, advertisedAddress, rtpPorts },
      open: (desk) => openSipDoor(settings, desk),
    };
  },
  media: () => sipMedia,
} satisfies ListenerGateway<SipConfig>;
