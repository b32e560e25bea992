import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { TELEPHONE } from '@trunkline/audio';
import {
  type CodecName,
  type Credentials,
  type Header,
  header,
  headerItems,
  parseAddress,
  peerAt,
  RtpReceiver,
  RtpSender,
  RtpSession,
  RtpSocket,
  type SipCall,
  type SrtpMode,
  type TlsSettings,
  userOf,
  withUser,
} from '@trunkline/sip';
import { Caller, type CallerOptions } from '../caller/caller.ts';
import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import type { CallerEnding, CallerLine, Dialer, Frame, Handset } from '../caller/line.ts';
import { SharedPhone, type SipPhone } from './phone.ts';
import { pacedPlayout } from './playout.ts';

export interface SipOptions {
  /** Answers the far end's challenge. */
  readonly credentials?: Credentials | undefined;
  readonly tls?: TlsSettings;
  readonly from?: string;
  /** Default: PCMU. */
  readonly codec?: CodecName;
  /** With `required`, the call offers only SRTP. Default: off. */
  readonly srtp?: SrtpMode | undefined;
  readonly headers?: readonly Header[];
  /** Called with each digit that the far end presses. */
  readonly onDigit?: (digit: string) => void;
}

const RING_MS = 60_000;
const BUSY = [480, 486, 503, 600, 603];

const targetOf = (uri: string) => (/^\+?\d+$/.test(userOf(uri)) ? userOf(uri) : uri);

/** One call as a softphone places it. A REFER ends the call as a transfer, without calling the target. */
class SipLine implements CallerLine {
  callId: string | undefined;
  readonly #handset: Handset;
  readonly #options: SipOptions;
  readonly #hungUp = new AbortController();
  #socket: RtpSocket | undefined;
  #session: RtpSession | undefined;
  #sender: RtpSender | undefined;

  constructor(phones: SharedPhone, uri: string, options: SipOptions, handset: Handset) {
    this.#handset = handset;
    this.#options = options;
    void phones
      .use((phone) => this.#run(phone, uri))
      .catch((error: Error): CallerEnding => ({ reason: 'failed', detail: error.message }))
      .then((ending) => handset.ended(ending));
  }

  send(frame: Frame): void {
    this.#sender?.sendFrame(frame.audio);
    this.#session?.tick();
  }

  press(digit: string): void {
    this.#sender?.press(digit);
  }

  sendRaw(message: string | Uint8Array): void {
    this.#socket?.send(Buffer.from(message));
  }

  sendBytes(bytes: Uint8Array): void {
    this.#socket?.send(bytes);
  }

  hangUp(): void {
    this.#hungUp.abort();
  }

  async #run({ agent, host, ports }: SipPhone, uri: string): Promise<CallerEnding> {
    const { from = '+12025550100', codec = 'PCMU', srtp, credentials, headers, onDigit = () => {} } = this.#options;
    const udp = await ports.bind();
    if (!udp) throw new Error('no UDP port is free');
    const receiver = new RtpReceiver(TELEPHONE, { audio: pacedPlayout(this.#handset), digit: onDigit });
    const socket = new RtpSocket(udp, (datagram) => {
      const packet = this.#session?.receive(datagram);
      if (packet) receiver.push(packet);
    });
    const ringing = setTimeout(() => this.#hungUp.abort('no answer'), RING_MS);
    try {
      const { call, response } = await agent.dial({
        uri,
        from: `<${withUser('sip:caller.invalid', from)}>`,
        credentials,
        headers,
        media: { address: host, port: udp.address().port, codecs: [codec], srtp },
        signal: this.#hungUp.signal,
      });
      clearTimeout(ringing);
      this.callId = header(response, 'Trunkline-Call-Id');
      if (call) return await this.#talk(call, socket, receiver);
      const { aborted, reason } = this.#hungUp.signal;
      if (aborted) return reason === 'no answer' ? { reason: 'failed', detail: reason } : { reason: 'caller_hung_up' };
      const [contact] = response.status === 302 ? headerItems(response, 'Contact') : [];
      if (contact) return { reason: 'transferred', detail: targetOf(parseAddress(contact).uri) };
      const detail = `${response.status} ${response.reason}`;
      return { reason: BUSY.includes(response.status) ? 'rejected' : 'failed', detail };
    } finally {
      clearTimeout(ringing);
      socket.close();
    }
  }

  async #talk(call: SipCall, socket: RtpSocket, receiver: RtpReceiver): Promise<CallerEnding> {
    const ssrc = randomInt(2 ** 32);
    const session = new RtpSession(socket, { ssrc });
    const sender = new RtpSender(TELEPHONE, ssrc, 0, (packet) => session.send(packet));
    const changed = () => {
      if (!call.negotiated) return;
      socket.setPeer(call.negotiated);
      session.setMedia(call.negotiated);
      sender.setMedia(call.negotiated);
      receiver.setMedia(call.negotiated);
    };
    changed();
    this.#socket = socket;
    this.#session = session;
    this.#sender = sender;
    const ending = new Promise<CallerEnding>((resolve) => {
      let transfer: CallerEnding | undefined;
      call.listener = {
        changed,
        referred: (target) => {
          transfer = { reason: 'transferred', detail: targetOf(target) };
        },
        ended: (cause) =>
          resolve(
            cause === 'lost'
              ? { reason: 'failed', detail: 'the dialog was lost' }
              : (transfer ?? { reason: 'hung_up' }),
          ),
      };
      this.#hungUp.signal.addEventListener('abort', () => resolve({ reason: 'caller_hung_up' }));
    });
    this.#handset.connected();
    await ending;
    await call.hangUp();
    // A BYE can be read ahead of the last packets that were sent before it.
    if (!this.#hungUp.signal.aborted) await sleep(CALLER_FRAME_MS);
    return ending;
  }
}

/** `uri` is such as `sip:+12025550199@127.0.0.1:5060;transport=tcp`. */
export function sipDialer(uri: string, options: SipOptions = {}): Dialer {
  const server = peerAt(uri);
  if (!server) throw new Error(`${uri} is not a SIP address over UDP, TCP or TLS.`);
  const phones = new SharedPhone(server, options.tls);
  return (handset, from) => new SipLine(phones, uri, { ...options, ...(from && { from }) }, handset);
}

export function dialSip(uri: string, options: SipOptions & CallerOptions = {}): Promise<Caller> {
  return Caller.dial(sipDialer(uri, options), options);
}
