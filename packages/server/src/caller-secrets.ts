import { type GatewaysConfig, gatewaySecrets } from '@trunkline/gateways';
import { askServer } from './admin-client.ts';
import type { Runtime } from './runtime.ts';

/** What simulated callers need in order to be let in. A restart may change them. */
export interface CallerSecrets {
  /** For each gateway that is on and has a webhook. Empty where it has no password. */
  readonly gatewaySecrets?: Readonly<Record<string, string | undefined>>;
  readonly sipCredentials?: { readonly username: string; readonly password: string } | undefined;
}

export type CallableServer = Runtime & CallerSecrets;

export function callerSecrets(gateways: GatewaysConfig): CallerSecrets {
  const [user] = Object.entries(gateways.sip?.users ?? {});
  return { gatewaySecrets: gatewaySecrets(gateways), sipCredentials: user && { username: user[0], password: user[1] } };
}

export async function withCallerSecrets(server: Runtime): Promise<CallableServer> {
  const asCaller = { ...server, adminToken: server.callerToken };
  return { ...server, ...(await askServer<CallerSecrets>(asCaller, 'GET', '/caller-secrets')) };
}
