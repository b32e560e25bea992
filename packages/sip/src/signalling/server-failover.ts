import { isIP } from 'node:net';
import { NO_CONTENT, type SipRequest } from '../wire/message.ts';
import type { SipPeer } from '../wire/transport.ts';
import type { ClientTransactions, ResponseHandler } from './client-transactions.ts';
import { TIMEOUT_MS } from './stack.ts';

/** How long an address may be silent while another is left to try. RFC 3261's 32 s would outlast the ringing. */
const FAILOVER_MS = 4000;

/**
 * Sends a dialog's requests to the servers behind a name (RFC 3263, section 4). One address gets a
 * request, its repeats, its CANCEL and its ACK, and then the requests that follow, such as the one
 * that answers its challenge. The next address is tried only after silence or a 503.
 */
export class ServerFailover {
  readonly #client: ClientTransactions;
  /** The address that last answered for a name. */
  readonly #chosen = new Map<string, { readonly host: string; readonly atMs: number }>();

  constructor(client: ClientTransactions) {
    this.#client = client;
  }

  /** As `ClientTransactions.start`. */
  start(request: SipRequest, to: SipPeer, onResponse: ResponseHandler): () => void {
    if (isIP(to.host)) return this.#client.start(request, to, onResponse);
    let cancel = () => {};
    let cancelled = false;

    const tryEach = ([host, ...others]: readonly string[]) => {
      if (host === undefined || cancelled) {
        onResponse({ status: 503, reason: cancelled ? 'Cancelled' : 'The name has no address', ...NO_CONTENT });
        return;
      }
      const answered: ResponseHandler = (response, from) => {
        const failed = !from || response.status === 503;
        if (failed) this.#chosen.delete(to.host);
        else this.#choose(to.host, host);
        if (failed && others.length > 0 && !cancelled) tryEach(others);
        else onResponse(response, from);
      };
      cancel = this.#client.start(request, { ...to, host }, answered, others.length > 0 ? FAILOVER_MS : undefined);
    };

    void this.#addressesOf(to.host).then(tryEach);
    return () => {
      cancelled = true;
      cancel();
    };
  }

  /** As `ClientTransactions.sendAck`. */
  sendAck(request: SipRequest, to: SipPeer): () => void {
    if (isIP(to.host)) return this.#client.sendAck(request, to);
    let repeat = () => {};
    void this.#addressesOf(to.host).then(([host]) => {
      if (host === undefined) return;
      this.#choose(to.host, host);
      repeat = this.#client.sendAck(request, { ...to, host });
    });
    return () => repeat();
  }

  #choose(name: string, host: string): void {
    this.#chosen.set(name, { host, atMs: this.#client.stack.clock.now() });
  }

  /** A name may list only some of its servers at a time, so the chosen one stays first for a while if it is left out. */
  async #addressesOf(name: string): Promise<string[]> {
    const { transport, clock } = this.#client.stack;
    const found = await transport.resolve(name);
    const chosen = this.#chosen.get(name);
    if (!chosen) return found;
    const retired = found.length > 0 && !found.includes(chosen.host) && clock.now() - chosen.atMs > TIMEOUT_MS;
    return retired ? found : [...new Set([chosen.host, ...found])];
  }
}
