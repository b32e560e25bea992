import type { GatewaysConfig } from '@trunkline/gateways';
import { askServer } from '../admin-client.ts';
import type { Runtime } from '../runtime.ts';

/** What simulated callers need in order to be let in. A restart may change them. */
export interface CallerSecrets {
  /** For each gateway that is on and has a webhook. Empty where it has no password. */
  readonly gatewaySecrets?: Readonly<Record<string, string | undefined>>;
  readonly sipCredentials?: { readonly username: string; readonly password: string } | undefined;
}

export type CallableServer = Runtime & CallerSecrets;

export function callerSecrets(gateways: GatewaysConfig): CallerSecrets {
  const { twilio, telnyx, plivo, vonage, exotel, jambonz, asterisk, freeswitch, sip } = gateways;
  const [user] = Object.entries(sip?.users ?? {});
  const gatewaySecrets = {
    twilio: twilio?.authToken,
    plivo: plivo?.authToken,
    vonage: vonage?.signatureSecret,
    jambonz: jambonz?.webhookSecret,
    exotel: exotel?.password,
    asterisk: asterisk?.password,
    freeswitch: freeswitch?.password,
    telnyx: telnyx?.apiKey,
  };
  return { gatewaySecrets, sipCredentials: user && { username: user[0], password: user[1] } };
}

export async function withCallerSecrets(server: Runtime): Promise<CallableServer> {
  const asCaller = { ...server, adminToken: server.callerToken };
  return { ...server, ...(await askServer<CallerSecrets>(asCaller, 'GET', '/caller-secrets')) };
}
