import type { SipCall } from './call.ts';

/**
 * Points two calls' audio at each other (RFC 3725), and stays in their signalling only: when one
 * moves its audio the other is told, and when one ends so does the other. They must share a codec.
 * Resolves to false, with both hung up, if either refuses.
 */
export function bridge(a: SipCall, b: SipCall): Promise<boolean> {
  const told = new Map<SipCall, string>();
  const hangUpBoth = () => void Promise.all([a.hangUp(), b.hangUp()]);

  async function point(call: SipCall, { terms }: SipCall): Promise<boolean> {
    if (!terms || call.over) return false;
    const { address, port, codec } = terms;
    const where = `${address} ${port}`;
    if (told.get(call) === where) return true;
    told.set(call, where);
    return call.redirectAudio({ address, port, codecs: [codec] });
  }

  async function connect(): Promise<boolean> {
    const connected = (await Promise.all([point(a, b), point(b, a)])).every(Boolean);
    if (!connected) hangUpBoth();
    return connected;
  }

  a.listener = b.listener = { changed: () => void connect(), ended: hangUpBoth };
  return connect();
}
