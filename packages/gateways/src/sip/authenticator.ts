import {
  DigestAuthenticator,
  type ReceivedRequest,
  type SipPeer,
  type SipResponseInit,
  systemSipClock,
} from '@trunkline/sip';
import { allowList } from '../allow-list.ts';
import type { SipSettings } from './config.ts';

/** Lets in the allowed addresses, and anyone else who knows a user's password. */
export class SipAuthenticator {
  /** Whether `address` may call with no password. */
  allows: (address: string) => boolean = () => false;
  readonly #digest = new DigestAuthenticator(systemSipClock);
  #users = new Map<string, string>();

  configure({ allow, users }: SipSettings): void {
    this.allows = allowList(allow);
    this.#users = new Map(Object.entries(users));
  }

  mayConnect(address: string): boolean {
    return this.#users.size > 0 || this.allows(address);
  }

  validate(request: ReceivedRequest, { host }: SipPeer): SipResponseInit | undefined {
    if (this.allows(host)) return undefined;
    if (this.#users.size === 0) return { status: 403 };
    // Peers that probe with OPTIONS do not answer challenges.
    return request.method === 'OPTIONS' ? undefined : this.#digest.validate(request, (name) => this.#users.get(name));
  }
}
