import { z } from 'zod';
import { asterisk } from './asterisk/index.ts';
import { audiosocket } from './audiosocket/index.ts';
import { browser } from './browser/index.ts';
import { exotel } from './exotel/index.ts';
import { freeswitch } from './freeswitch/index.ts';
import { AUTHENTICATION_METHODS, type GatewayControl, type NodeContext, type WebhookGateway } from './gateway.ts';
import { jambonz } from './jambonz/index.ts';
import type { ListenerGateway, ListenerPlan } from './listener.ts';
import type { AnyMedia } from './media.ts';
import { plivo } from './plivo/index.ts';
import { sip } from './sip/index.ts';
import { telnyx } from './telnyx/index.ts';
import { twilio } from './twilio/index.ts';
import { vonage } from './vonage/index.ts';

const gateways = { browser, twilio, telnyx, plivo, vonage, exotel, jambonz, asterisk, freeswitch, sip, audiosocket };

export type AnyGateway = WebhookGateway<unknown> | ListenerGateway<unknown>;

/** Every gateway's definition, by its name in the config. */
export const GATEWAYS: Readonly<Record<keyof typeof gateways, AnyGateway>> = gateways;

type Configs = { [Name in keyof typeof gateways]: (typeof gateways)[Name]['config'] };

export const gatewaysConfig = z
  .strictObject(Object.fromEntries(Object.entries(gateways).map(([name, { config }]) => [name, config])) as Configs)
  .partial()
  .describe('The gateways through which calls arrive. A gateway that is not named here is off.');

export type GatewaysConfig = z.output<typeof gatewaysConfig>;

/** Calls `create` for each gateway that is on, and leaves out those for which it returns false. */
function forEachConfigured<Half>(
  config: GatewaysConfig,
  create: (gateway: AnyGateway, config: unknown) => Half | false,
): Map<string, Half> {
  const halves = new Map<string, Half>();
  for (const name of Object.keys(config) as (keyof GatewaysConfig)[]) {
    const half = config[name] && create(gateways[name], config[name]);
    if (half) halves.set(name, half);
  }
  return halves;
}

export function gatewayControls(config: GatewaysConfig, node: NodeContext): Map<string, GatewayControl> {
  return forEachConfigured(
    config,
    (gateway, settings) => gateway.kind === 'webhook' && gateway.control(settings, node),
  );
}

export function gatewayListeners(config: GatewaysConfig, node: NodeContext): Map<string, ListenerPlan> {
  return forEachConfigured(config, (gateway, settings) => gateway.kind === 'listener' && gateway.plan(settings, node));
}

export function gatewayMedia(config: GatewaysConfig): Map<string, AnyMedia> {
  return forEachConfigured<AnyMedia>(config, (gateway, settings) => gateway.media(settings));
}

/**
 * The secret with which a simulated caller can act as each telephone gateway that is on and has a webhook.
 * The gateways that are easiest to simulate come first, because the CLI calls through the first by default.
 */
export function gatewaySecrets(config: GatewaysConfig): Record<string, string | undefined> {
  const found = forEachConfigured(config, (gateway, settings) => {
    if (gateway.kind !== 'webhook' || !gateway.authentication) return false;
    const { method, secret } = gateway.authentication;
    return { rank: AUTHENTICATION_METHODS.indexOf(method), secret: secret(settings) };
  });
  const ranked = [...found].sort(([, a], [, b]) => a.rank - b.rank);
  return Object.fromEntries(ranked.map(([name, { secret }]) => [name, secret]));
}
