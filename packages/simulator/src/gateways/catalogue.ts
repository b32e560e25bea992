import { Caller, type CallerOptions } from '../caller/caller.ts';
import type { Dialer } from '../caller/line.ts';
import { exotelSimulator } from './exotel.ts';
import { GatewayLine, type GatewayOptions, newGatewayCall } from './gateway-line.ts';
import type { WebhookFields } from './gateway-simulator.ts';
import { jambonzSimulator } from './jambonz.ts';
import { asteriskSimulator, freeswitchSimulator } from './pbx.ts';
import { plivoSimulator } from './plivo.ts';
import { telnyxSimulator } from './telnyx.ts';
import { twilioSimulator } from './twilio.ts';
import { vonageSimulator } from './vonage.ts';

export const GATEWAY_SIMULATORS = {
  twilio: twilioSimulator,
  telnyx: telnyxSimulator,
  plivo: plivoSimulator,
  vonage: vonageSimulator,
  exotel: exotelSimulator,
  jambonz: jambonzSimulator,
  asterisk: asteriskSimulator,
  freeswitch: freeswitchSimulator,
};

export type GatewayName = keyof typeof GATEWAY_SIMULATORS;

export const GATEWAY_NAMES = Object.keys(GATEWAY_SIMULATORS) as GatewayName[];

/** A server's config for each gateway, under which it takes simulated calls that are made with `secret`. */
export function simulatedGateways(secret: string): Record<GatewayName, WebhookFields> {
  const configs = GATEWAY_NAMES.map((name) => [name, GATEWAY_SIMULATORS[name].config(secret)]);
  return Object.fromEntries(configs);
}

/** `url` is a voice webhook, or a bare `ws://` stream. */
export function gatewayDialer(gateway: GatewayName, url: string, options: GatewayOptions = {}): Dialer {
  return (handset, from) =>
    new GatewayLine(
      GATEWAY_SIMULATORS[gateway],
      url,
      newGatewayCall({ ...options, ...(from && { from }) }),
      options,
      handset,
    );
}

export const twilioDialer = gatewayDialer.bind(undefined, 'twilio');

export function dialTwilio(url: string, options: GatewayOptions & CallerOptions = {}): Promise<Caller> {
  return Caller.dial(twilioDialer(url, options), options);
}
