import { z } from 'zod';
import { browser } from './browser/index.ts';
import type { Gateway, GatewayControl, GatewayMedia, NodeContext } from './gateway.ts';
import { twilio } from './twilio/index.ts';

const gateways = { browser, twilio };

export const gatewaysConfig = z
  .strictObject({ browser: browser.config, twilio: twilio.config })
  .partial()
  .describe('The ways in. A gateway not named here is off.');

export type GatewaysConfig = z.output<typeof gatewaysConfig>;

function forEachConfigured<Half>(
  config: GatewaysConfig,
  create: (gateway: Gateway<unknown>, config: unknown) => Half,
): Map<string, Half> {
  const names = Object.keys(config) as (keyof GatewaysConfig)[];
  return new Map(names.filter((name) => config[name]).map((name) => [name, create(gateways[name], config[name])]));
}

export function gatewayControls(config: GatewaysConfig, node: NodeContext): Map<string, GatewayControl> {
  return forEachConfigured(config, (gateway, settings) => gateway.control(settings, node));
}

export function gatewayMedia(config: GatewaysConfig): Map<string, GatewayMedia> {
  return forEachConfigured(config, (gateway, settings) => gateway.media(settings));
}
