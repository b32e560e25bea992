import { type Dialer, twilioDialer } from '@trunkline/simulator';
import { findServer } from '../admin-client.ts';
import type { Runtime } from '../runtime.ts';
import type { TargetOptions } from './options.ts';

export interface Target {
  /** The address without its query or credentials, which may be secret. */
  readonly name: string;
  readonly dialer: Dialer;
  /** Known if it is a Trunkline server on this machine. */
  readonly server?: Runtime;
}

function targetAt(address: string, authToken: string | undefined, agent: string | undefined): Target {
  const url = new URL(address);
  if (agent !== undefined) url.searchParams.set('agent', agent);
  return { name: url.origin + url.pathname, dialer: twilioDialer(url.href, { authToken }) };
}

export function serverTarget(server: Runtime, agent?: string): Target {
  if (server.twilioAuthToken === undefined) {
    throw new Error('Simulated callers come in as Twilio, which this server has off. Set gateways.twilio.authToken.');
  }
  return { ...targetAt(`${server.publicUrl}/twilio/answer`, server.twilioAuthToken, agent), server };
}

export async function findTarget(url: string | undefined, options: TargetOptions): Promise<Target> {
  if (url !== undefined) return targetAt(url, options.authToken, options.agent);
  return serverTarget(await findServer(options), options.agent);
}
