import type { CodecName } from '../rtp/codecs.ts';
import type { SipCall } from './call.ts';

/** Has `call` send its audio to `other`'s peer, unless it does so already. */
async function point(call: SipCall, other: SipCall, codec: CodecName | undefined): Promise<boolean> {
  if (!other.terms || !codec || call.over || other.over) return false;
  const { address, port, eventType } = other.terms;
  const { local } = call.state.sdp;
  if (local.address === address && local.port === port && local.codecs.join() === codec) return true;
  return call.redirectAudio({ address, port, eventType, codecs: [codec] });
}

/**
 * Points two calls' audio at each other (RFC 3725), and stays in their signalling only: when one
 * moves its audio or sends a key by INFO the other is told, and when one ends so does the other.
 * Resolves to false, with `b` hung up, if either is gone or refuses. If that is `b`, `a` is left as it was.
 */
export async function bridge(a: SipCall, b: SipCall): Promise<boolean> {
  if (!(await point(b, a, a.terms?.codec)) && !(await point(b, a, b.terms?.codec))) {
    void b.hangUp();
    return false;
  }
  const hangUpBoth = () => void Promise.all([a.hangUp(), b.hangUp()]);
  a.listener = b.listener = { changed() {}, ended: hangUpBoth };
  const codec = b.terms?.codec;
  async function follow(): Promise<boolean> {
    const connected = (await point(a, b, codec)) && (await point(b, a, codec));
    if (!connected) hangUpBoth();
    return connected;
  }
  const connected = await follow();
  const listener = { changed: () => void follow(), ended: hangUpBoth };
  a.listener = { ...listener, pressed: (key) => b.press(key) };
  b.listener = { ...listener, pressed: (key) => a.press(key) };
  return connected;
}
