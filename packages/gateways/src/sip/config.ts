import { isIP } from 'node:net';
import { CODEC_NAMES, peerAt, type TlsSettings } from '@trunkline/sip';
import { z } from 'zod';
import { allowConfig, LOOPBACK, listensOnLoopback } from '../allow-list.ts';
import type { NodeContext } from '../gateway.ts';
import { readTlsFiles } from './certificates.ts';

const text = z.string().regex(/^[^\p{Cc}]+$/u, 'expected one line of text');
const rtpPort = z.int().min(1024).max(65_535);
const server = z
  .string()
  .refine(
    (uri) => peerAt(uri) && !uri.includes('@'),
    'expected an address such as sip:example.com, sip:example.com:5060;transport=tcp or sips:example.com',
  );
const port = z.int().min(0).max(65_535);
const file = z.string().min(1);
const srtp = z.enum(['overTls', 'always', 'never']);
const NUMBERS = 'expected, in quotes, a number ("+14155550100") or a prefix ("+44*")';

const tls = z
  .strictObject({
    port: port.default(5061).describe('The TLS port. It is opened only if there is a certificate.'),
    keyFile: file.optional().describe('The PEM private key. Like the other files, it is relative to the config file.'),
    certFile: file.optional().describe('The PEM certificate chain, for callers and for trunks that ask for one.'),
    advertisedName: z
      .hostname()
      .optional()
      .describe("A name on the certificate that leads to this node alone. Default: the node's address."),
    caFile: file.optional().describe('Authorities to trust for the servers that Trunkline calls, beside public ones.'),
    clientCaFile: file
      .optional()
      .describe('Callers over TLS must show a certificate that one of these authorities signed.'),
    verify: z.boolean().default(true).describe('Checks the certificates of the servers that Trunkline calls.'),
  })
  .refine(({ keyFile, certFile }) => certFile || !keyFile, { path: ['certFile'], error: 'is needed with keyFile' })
  .refine(({ keyFile, certFile, clientCaFile }) => keyFile || !(certFile || clientCaFile), {
    path: ['keyFile'],
    error: 'is needed to take calls over TLS',
  });

const trunkSchema = (passwordVariable: string) =>
  z
    .strictObject({
      url: server.describe('Where calls to numbers go, such as sip:example.com.'),
      proxy: server.optional().describe('An outbound proxy for every request that Trunkline begins.'),
      numbers: z
        .array(z.string(NUMBERS).regex(/^(\+?\d+|\+?\d*\*)$/, NUMBERS))
        .optional()
        .describe('The numbers and prefixes, such as "+44*", that are called through this trunk. Default: all.'),
      srtp: srtp.optional().describe("Replaces the gateway's srtp for this trunk's calls."),
      username: text.optional().describe("The user name for the trunk's digest challenges."),
      password: z
        .string()
        .min(1)
        .optional()
        .describe(`The password for the trunk's digest challenges. Default: ${passwordVariable}.`),
      register: z
        .boolean()
        .default(false)
        .describe('Registers as username, so that the trunk knows where to send calls.'),
    })
    .refine(({ register, username }) => !register || username, { path: ['username'], error: 'is needed to register' })
    .refine(({ username, password }) => username || !password, {
      path: ['username'],
      error: 'is needed with a password',
    })
    .refine(({ url, proxy }) => !proxy || peerAt(url)?.protocol !== 'tls' || peerAt(proxy)?.protocol === 'tls', {
      path: ['proxy'],
      error: 'must use TLS, because url does',
    });

const sipFields = z.strictObject({
  host: z.string().min(1).optional().describe("The address for SIP and RTP. Default: the node's host."),
  port: port.default(5060).describe('The SIP port, for both UDP and TCP.'),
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
    .describe('The UDP ports for audio. A call takes an even port, and the next for RTCP.'),
  allow: allowConfig.describe('Addresses and ranges that may call with no password.'),
  users: z
    .record(text, z.string().min(8, 'needs 8 characters or more'))
    .default({})
    .describe('Passwords by user name, for callers from any other address.'),
  codecs: z
    .array(z.enum(CODEC_NAMES))
    .min(1)
    .default(['PCMU', 'PCMA', 'G722'])
    .describe("The codecs that Trunkline offers, in order. On an inbound call, the caller's order decides."),
  earlyMediaMs: z
    .int()
    .min(0)
    .max(20_000)
    .default(0)
    .describe('How long the agent speaks as early media before an inbound call is answered.'),
  transferBy: z
    .enum(['auto', 'refer', 'bridge'])
    .default('auto')
    .describe('How a cold transfer is made: by REFER, or by calling the target and bridging.'),
  bridgeAudio: z
    .enum(['auto', 'relay', 'direct'])
    .default('auto')
    .describe("Whether a bridged transfer's audio passes through this node."),
  tls: tls.optional().describe('The certificates for SIP over TLS.'),
  srtp: srtp.default('overTls').describe('Which calls may use SRTP, whose keys travel in the signalling.'),
  requireEncryption: z.boolean().default(false).describe('Refuses every call that lacks TLS or SRTP, in or out.'),
  trunk: trunkSchema('SIP_TRUNK_PASSWORD').optional().describe('The trunk or PBX that takes outbound calls.'),
  trunks: z
    .record(
      z.string().regex(/^[a-z][\w-]{0,63}$/i, 'a name begins with a letter, and has letters, digits, _ and -'),
      trunkSchema('SIP_TRUNK_NAME_PASSWORD'),
    )
    .default({})
    .describe('More trunks, by name, each with the settings of trunk.'),
});

export type SipConfig = z.output<typeof sipFields>;

function withPassword(trunk: NonNullable<SipConfig['trunk']>, variable: string) {
  return trunk.username ? { ...trunk, password: trunk.password ?? process.env[variable] } : trunk;
}

/** The passwords are read as the config is parsed, because the dispatcher, which uses them, never loads `.env`. */
export const sipConfig = sipFields.overwrite((sip) => ({
  ...sip,
  ...(sip.trunk && { trunk: withPassword(sip.trunk, 'SIP_TRUNK_PASSWORD') }),
  trunks: Object.fromEntries(
    Object.entries(sip.trunks).map(([name, trunk]) => [
      name,
      withPassword(trunk, `SIP_TRUNK_${name.toUpperCase().replaceAll('-', '_')}_PASSWORD`),
    ]),
  ),
}));

export type Trunk = NonNullable<SipConfig['trunk']> & {
  readonly name: string;
  /** Where the trunk stands in the config, for messages. */
  readonly setting: string;
};

export interface SipSettings extends Omit<SipConfig, 'trunk' | 'trunks'> {
  readonly host: string;
  readonly callerId: string | undefined;
  readonly trunks: readonly Trunk[];
  /** The proxy for calls to addresses outside every trunk. */
  readonly proxy: string | undefined;
  readonly certificates: TlsSettings;
}

/** Lists `trunk`, under the name `default`, and then `trunks`. */
function listTrunks({ trunk, trunks }: SipConfig): Trunk[] {
  if (trunk && trunks.default) throw new Error('gateways.sip.trunks.default: trunk has that name. Choose another.');
  const named = Object.entries(trunks).map(([name, each]) => ({
    ...each,
    name,
    setting: `gateways.sip.trunks.${name}`,
  }));
  return trunk ? [{ ...trunk, name: 'default', setting: 'gateways.sip.trunk' }, ...named] : named;
}

function checkEncryption({ srtp, tls }: SipConfig, trunks: readonly Trunk[]): void {
  const refuse = (why: string) => new Error(`gateways.sip.requireEncryption is on, but ${why}.`);
  if (srtp === 'never') throw refuse('gateways.sip.srtp is never');
  if (!tls?.certFile && trunks.length === 0) throw refuse('no call could come in. Set tls.keyFile and tls.certFile');
  for (const { url, proxy, srtp, setting } of trunks) {
    if (srtp === 'never') throw refuse(`${setting}.srtp is never`);
    if (peerAt(proxy ?? url)?.protocol !== 'tls') {
      throw refuse(`${setting}.${proxy ? 'proxy' : 'url'} does not use TLS. End it with ;transport=tls`);
    }
  }
}

export function resolveSipSettings(config: SipConfig, node: Pick<NodeContext, 'host' | 'callerId'>): SipSettings {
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
  if (config.tls?.certFile && config.tls.port === config.port && config.port !== 0) {
    throw new Error(`gateways.sip.tls.port: plain SIP has port ${config.port}. Choose another for one of them.`);
  }
  const trunks = listTrunks(config);
  if (config.requireEncryption) checkEncryption(config, trunks);
  const { trunk, ...rest } = config;
  const certificates = readTlsFiles(config.tls ?? {});
  const allow = guarded ? config.allow : LOOPBACK;
  return { ...rest, host, trunks, proxy: trunk?.proxy, certificates, callerId: node.callerId, allow };
}
