import { type GatewaysConfig, gatewaySecrets } from '@trunkline/gateways';
import { askServer } from './admin-client.ts';
import type { Runtime } from './runtime.ts';

/** The credentials with which simulated callers act as gateways. A restart may change them. */
export interface CallerSecrets {
  /** The secret of each enabled webhook gateway, or undefined for one that has no password. */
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
