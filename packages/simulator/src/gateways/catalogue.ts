import { Caller, type CallerOptions } from '../caller/caller.ts';
import type { Dialer } from '../caller/line.ts';
import type { WebhookFields } from './dialect.ts';
import { exotel } from './exotel.ts';
import { GatewayLine, type GatewayOptions, newParty } from './gateway-line.ts';
import { jambonz } from './jambonz.ts';
import { asterisk, freeswitch } from './pbx.ts';
import { plivo } from './plivo.ts';
import { telnyx } from './telnyx.ts';
import { twilio } from './twilio.ts';
import { vonage } from './vonage.ts';

export const DIALECTS = { twilio, telnyx, plivo, vonage, exotel, jambonz, asterisk, freeswitch };

export type GatewayName = keyof typeof DIALECTS;

export const GATEWAY_NAMES = Object.keys(DIALECTS) as GatewayName[];

/** A server's config for each gateway, under which it takes simulated calls that are made with `secret`. */
export function simulatedGateways(secret: string): Record<GatewayName, WebhookFields> {
  const configs = GATEWAY_NAMES.map((name) => [name, DIALECTS[name].config(secret)]);
  return Object.fromEntries(configs);
}

/** `url` is a voice webhook, or a bare `ws://` stream. */
export function gatewayDialer(gateway: GatewayName, url: string, options: GatewayOptions = {}): Dialer {
  return (handset) => new GatewayLine(DIALECTS[gateway], url, newParty(options), options, handset);
}

export const twilioDialer = gatewayDialer.bind(undefined, 'twilio');

export function dialTwilio(url: string, options: GatewayOptions & CallerOptions = {}): Promise<Caller> {
  return Caller.dial(twilioDialer(url, options), options);
}
