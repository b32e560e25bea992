import { type Dialer, sipDialer, twilioDialer } from '@trunkline/simulator';
import { type Credentials, withUser } from '@trunkline/sip';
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

type Way = Pick<TargetOptions, 'agent' | 'sip' | 'codec'>;

function targetAt(address: string, authToken: string | undefined, agent: string | undefined): Target {
  const url = new URL(address);
  if (agent !== undefined) url.searchParams.set('agent', agent);
  return { name: url.origin + url.pathname, dialer: twilioDialer(url.href, { authToken }) };
}

function sipTargetAt(uri: string, credentials: Credentials | undefined, { agent, codec }: Way): Target {
  const dialer = sipDialer(agent === undefined ? uri : withUser(uri, agent), { credentials, codec });
  return { name: withUser(uri, ''), dialer };
}

export function serverTarget(server: Runtime, way: Way = {}): Target {
  const { agent } = way;
  if (way.sip || way.codec || (server.twilioAuthToken === undefined && server.doors.sip)) {
    if (!server.doors.sip) throw new Error('This server has SIP off. Set gateways.sip.');
    return { ...sipTargetAt(server.doors.sip, server.sipCredentials, way), server };
  }
  if (server.twilioAuthToken === undefined) {
    throw new Error('Simulated callers come in by Twilio or SIP. Set gateways.twilio.authToken, or gateways.sip.');
  }
  return { ...targetAt(`${server.publicUrl}/twilio/answer`, server.twilioAuthToken, agent), server };
}

export async function findTarget(url: string | undefined, options: TargetOptions): Promise<Target> {
  if (url === undefined) return serverTarget(await findServer(options), options);
  const { sipUser: username, sipPassword: password = '' } = options;
  if (url.startsWith('sip:')) return sipTargetAt(url, username ? { username, password } : undefined, options);
  if (options.sip || options.codec) throw new Error('--sip and --codec need a sip: address, or none.');
  return targetAt(url, options.authToken, options.agent);
}
