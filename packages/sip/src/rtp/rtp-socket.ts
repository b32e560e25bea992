import type { RemoteInfo, Socket } from 'node:dgram';
import { isRtp } from './packet.ts';

/** After this many packets in a row from a source that the SDP did not give, our packets go to that source too. */
const FOLLOW_AFTER = 4;
/** After this many packets, the socket latches on to that source. Any stream from before a re-INVITE has stopped. */
const LOCK_AFTER = 250;

export interface RtpPeer {
  /** The address and port are those of the peer's SDP. */
  readonly address: string;
  readonly port: number;
  /** The address from which the peer's signalling comes. Behind NAT, its audio comes from there too. */
  readonly signalledFrom?: string | undefined;
}

/**
 * Symmetric RTP with source checks. Audio is accepted only from the peer's own addresses, and once the source is
 * known the socket is connected, so the kernel drops all other packets.
 */
export class RtpSocket {
  readonly #socket: Socket;
  readonly #deliver: (datagram: Buffer) => void;
  #peer: RtpPeer | undefined;
  #target: { readonly address: string; readonly port: number } | undefined;
  #candidate = { address: '', port: 0, packets: 0 };
  #connected = false;
  #closed = false;

  /**
   * `socket` must come from `createRtpSocket` and be bound to an explicit port, because Linux releases an
   * ephemeral port on `disconnect`.
   */
  constructor(socket: Socket, deliver: (datagram: Buffer) => void) {
    this.#socket = socket;
    this.#deliver = deliver;
    socket.on('message', (datagram, source) => (this.#connected ? deliver(datagram) : this.#learn(datagram, source)));
    // A connected socket gets an error when a packet finds no listener. That counts as ordinary packet loss.
    socket.on('error', () => {});
  }

  /** True once the kernel accepts only the peer's packets. */
  get connected(): boolean {
    return this.#connected;
  }

  get closed(): boolean {
    return this.#closed;
  }

  setPeer(peer: RtpPeer): void {
    if (this.#closed || (peer.address === this.#peer?.address && peer.port === this.#peer.port)) return;
    if (this.#connected) this.#socket.disconnect();
    this.#connected = false;
    this.#peer = this.#target = peer;
    this.#candidate = { address: '', port: 0, packets: 0 };
  }

  send(packet: Uint8Array): void {
    if (this.#connected) this.#socket.send(packet);
    else if (this.#target) this.#socket.send(packet, this.#target.port, this.#target.address);
  }

  close(): void {
    if (!this.#closed) this.#socket.close();
    this.#closed = true;
    this.#connected = false;
    this.#target = undefined;
  }

  #learn(datagram: Buffer, { address, port }: RemoteInfo): void {
    const peer = this.#peer;
    if (!peer || port === 0 || !isRtp(datagram)) return;
    if (address !== peer.address && address !== peer.signalledFrom) return;
    const same = address === this.#candidate.address && port === this.#candidate.port;
    this.#candidate = { address, port, packets: same ? this.#candidate.packets + 1 : 1 };
    if (this.#candidate.packets >= FOLLOW_AFTER) this.#target = this.#candidate;
    if ((address === peer.address && port === peer.port) || this.#candidate.packets >= LOCK_AFTER) {
      this.#socket.connect(port, address);
      this.#connected = this.#isConnected();
    }
    this.#deliver(datagram);
  }

  #isConnected(): boolean {
    try {
      return Boolean(this.#socket.remoteAddress());
    } catch {
      return false;
    }
  }
}
