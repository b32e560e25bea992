import { isIP } from 'node:net';
import { CODEC_NAMES, peerAt } from '@trunkline/sip';
import { z } from 'zod';
import { allowConfig, LOOPBACK, listensOnLoopback } from '../allow-list.ts';
import type { NodeContext } from '../gateway.ts';

const text = z.string().regex(/^[^\p{Cc}]+$/u, 'expected one line of text');
const rtpPort = z.int().min(1024).max(65_535);
const server = z
  .string()
  .refine(
    (uri) => peerAt(uri) && !uri.includes('@'),
    'expected an address such as sip:example.com:5060;transport=tcp. For TLS, put a proxy in between',
  );

const trunk = z
  .strictObject({
    url: server.describe('Where calls to numbers go, such as sip:example.com.'),
    proxy: server.optional().describe('An outbound proxy for every request that Trunkline begins.'),
    username: text.optional().describe("The user name for the trunk's digest challenges."),
    password: z
      .string()
      .min(1)
      .optional()
      .describe("The password for the trunk's digest challenges. Default: SIP_TRUNK_PASSWORD."),
    register: z
      .boolean()
      .default(false)
      .describe('Registers as username, so that the trunk knows where to send calls.'),
  })
  .refine(({ register, username }) => !register || username, { path: ['username'], error: 'is needed to register' })
  .refine(({ username, password }) => username || !password, {
    path: ['username'],
    error: 'is needed with a password',
  });

export const sipConfig = z.strictObject({
  host: z.string().min(1).optional().describe("The address for SIP and RTP. Default: the node's host."),
  port: z.int().min(0).max(65_535).default(5060).describe('The SIP port, for both UDP and TCP.'),
  advertisedAddress: z
    .union([z.ipv4(), z.ipv6()], 'expected an IP address')
    .optional()
    .describe('The IP address at which peers reach this node, if it is not host.'),
  rtpPorts: z
    .strictObject({
      min: rtpPort.default(10_000).describe('The lowest port.'),
      max: rtpPort.default(20_000).describe('The highest port.'),
    })
    .refine(({ min, max }) => max > min, 'max must be over min')
    .prefault({})
    .describe('The UDP ports for audio. A call takes one even port.'),
  allow: allowConfig.describe('Addresses and ranges that may call with no password.'),
  users: z
    .record(text, z.string().min(8, 'needs 8 characters or more'))
    .default({})
    .describe('Passwords by user name, for callers from any other address.'),
  codecs: z
    .array(z.enum(CODEC_NAMES))
    .min(1)
    .default([...CODEC_NAMES])
    .describe("The codecs that Trunkline offers, in order. On an inbound call, the caller's order decides."),
  transferBy: z
    .enum(['auto', 'refer', 'bridge'])
    .default('auto')
    .describe('How a cold transfer is made: by REFER, or by calling the target and bridging.'),
  trunk: trunk.optional().describe('The trunk or PBX that takes outbound calls.'),
});

export type SipConfig = z.output<typeof sipConfig>;
export type SipSettings = SipConfig & { readonly host: string; readonly callerId: string | undefined };
export type Trunk = z.output<typeof trunk>;

export function resolveSipSettings(config: SipConfig, node: NodeContext): SipSettings {
  const host = config.host ?? node.host;
  const guarded = config.allow.length > 0 || Object.keys(config.users).length > 0;
  if (!guarded && !listensOnLoopback(host)) {
    throw new Error(`gateways.sip: anyone who can reach ${host} could call. Set allow, users or both.`);
  }
  if (isIP(host) && /^[0.:]+$/.test(host) && config.advertisedAddress === undefined) {
    throw new Error(`gateways.sip: peers cannot send audio to ${host}. Set advertisedAddress to this node's address.`);
  }
  if (isIP(host) && config.advertisedAddress && isIP(host) !== isIP(config.advertisedAddress)) {
    throw new Error('gateways.sip: host and advertisedAddress must both be IPv4, or both IPv6.');
  }
  const trunk = config.trunk && { ...config.trunk, password: config.trunk.password ?? process.env.SIP_TRUNK_PASSWORD };
  return { ...config, host, trunk, callerId: node.callerId, allow: guarded ? config.allow : LOOPBACK };
}
