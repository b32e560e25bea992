import { isIP } from 'node:net';
import type { z } from 'zod';
import { allowConfig, allowList, isProxied, LOOPBACK } from '../allow-list.ts';
import type { GatewayRequest, NodeContext } from '../gateway.ts';
import { sameSecret } from '../secrets.ts';
import { optionalSetting } from '../settings.ts';

/** The password also seals stream tokens, so a short one could be guessed offline. */
const MIN_PASSWORD_LENGTH = 16;

/** `variable` may hold the password. */
export function basicAuthSettings(variable: string) {
  return {
    password: optionalSetting(variable, 'For HTTP Basic authentication, with any user name.').refine(
      (password) => password === '' || password.length >= MIN_PASSWORD_LENGTH,
      `needs ${MIN_PASSWORD_LENGTH} characters at least (openssl rand -hex 16)`,
    ),
    allow: allowConfig.describe('The addresses and ranges that may call. With a password too, both are checked.'),
    proxies: allowConfig.describe('Your own proxies, whose X-Forwarded-For header is trusted when allow is checked.'),
  };
}

export type BasicAuthSettings = z.output<z.ZodObject<ReturnType<typeof basicAuthSettings>>>;

export interface BasicAuth {
  readonly secret: string;
  /** The settings that an operator should check when a request is refused. */
  readonly settings: string;
  authenticate(request: GatewayRequest): boolean;
  /** Checks the address alone, for a request that has a token in place of the password. */
  allowsSource(request: GatewayRequest): boolean;
}

/** Returns the client's IP address, or undefined if an untrusted proxy hides it. */
function sourceOf({ address, headers }: GatewayRequest, isProxy: (address: string) => boolean): string | undefined {
  if (!isIP(address)) return undefined;
  if (!isProxy(address)) return isProxied(headers) ? undefined : address;
  // Each proxy appends an address. Anything left of the last untrusted address could have been forged.
  const hops = String(headers['x-forwarded-for']).split(',');
  const source = hops.map((hop) => hop.trim()).findLast((hop) => !isIP(hop) || !isProxy(hop));
  return source && isIP(source) ? source : undefined;
}

function passwordIn({ headers }: GatewayRequest): string | undefined {
  const [, encoded] = /^Basic (.+)$/i.exec(headers.authorization ?? '') ?? [];
  return encoded && /:(.*)/s.exec(Buffer.from(encoded, 'base64').toString())?.[1];
}

/** Any page can make its visitor's browser call from an allowed address. */
function isBrowser({ headers }: GatewayRequest): boolean {
  return 'sec-fetch-site' in headers || (headers['user-agent'] ?? '').startsWith('Mozilla/');
}

/** Authenticates a gateway that signs nothing. Throws, naming the fix, if the config would let strangers in. */
export function createBasicAuth(
  gateway: string,
  { password, allow, proxies }: BasicAuthSettings,
  node: NodeContext,
): BasicAuth {
  const name = `gateways.${gateway}`;
  if (node.exposed && !password && allow.length === 0) {
    throw new Error(`${name}: anyone who reaches ${node.publicUrl} could call. Set password, or allow.`);
  }
  if (allow.length > 0 && proxies.length === 0 && node.publicUrl.startsWith('https:')) {
    throw new Error(
      `${name}.allow would see only the proxy that ends TLS for ${node.publicUrl}. ` +
        "Set proxies to that proxy's address and have it send X-Forwarded-For, or use a password alone.",
    );
  }
  const isAllowed = allowList(allow.length > 0 ? allow : LOOPBACK);
  const isProxy = allowList(proxies);
  const allowsSource = (request: GatewayRequest) => {
    if (password && allow.length === 0) return true;
    const source = sourceOf(request, isProxy);
    return source !== undefined && isAllowed(source);
  };
  return {
    secret: password || node.nodeSecret,
    settings: `password, allow and proxies in ${name}`,
    allowsSource,
    authenticate: (request) =>
      allowsSource(request) && (password ? sameSecret(passwordIn(request), password) : !isBrowser(request)),
  };
}
