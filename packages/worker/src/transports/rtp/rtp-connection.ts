import type { RtpWriter } from '@trunkline/gateways';
import { type UdpReader, udpDescriptorOf, udpReaderOf, udpSocketFromHandle } from '@trunkline/protocol';
import { type RtpPeer, RtpSocket } from '@trunkline/sip';
import type { CallConnection, CallConnectionEvents } from '../connection.ts';
import type { SendQueue, SendQueues } from './send-queues.ts';

/** Every call shares this buffer, because each packet is consumed before the next is read. */
const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

/** A call's RTP port. The dispatcher keeps it open, so packets wait in the kernel while the call moves. */
export class RtpConnection extends RtpSocket implements CallConnection, RtpWriter {
  events: CallConnectionEvents | undefined;
  readonly #reader: UdpReader;
  readonly #fd: number;
  readonly #queues: SendQueues;
  #queue: SendQueue | undefined;
  #polled = true;
  #hasPeer = false;

  constructor(handle: unknown, queues: SendQueues) {
    super(udpSocketFromHandle(handle), (datagram) => this.feed(datagram));
    this.#reader = udpReaderOf(handle);
    this.#fd = udpDescriptorOf(handle);
    this.#queues = queues;
    // A busy worker can get the socket well before the peer's address, and the caller's first words must wait for it.
    this.#reader.pause();
  }

  get polled(): boolean {
    return this.#polled;
  }

  override setPeer(peer: RtpPeer): void {
    super.setPeer(peer);
    if (!this.connected) this.#closeQueue();
    this.#hasPeer = true;
    this.listen();
  }

  /** The thread cannot address a packet, so there is a queue only while the socket is connected to its peer. */
  get queue(): SendQueue | undefined {
    if (this.connected) this.#queue ??= this.#queues.open(this.#fd);
    return this.#queue;
  }

  override close(): void {
    this.#closeQueue();
    super.close();
  }

  feed(datagram: Buffer): void {
    try {
      this.events?.activity();
      this.events?.message(datagram, true);
    } catch (error) {
      this.close();
      this.events?.failed(error);
    }
  }

  pause(): void {
    if (!this.connected || this.#polled) return;
    this.#reader.pause();
    this.#polled = true;
  }

  /** Polling cannot see a packet's source address, so the socket listens normally until it is connected to its peer. */
  poll(): void {
    if (!this.connected) {
      this.listen();
      return;
    }
    this.pause();
    while (this.connected) {
      const length = this.#reader.read(readBuffer);
      if (!length) return;
      this.feed(readBuffer.subarray(0, length));
    }
  }

  listen(): void {
    if (!this.#hasPeer) return;
    if (this.#polled && !this.closed) this.#reader.resume();
    this.#polled = false;
  }

  async release(): Promise<Buffer> {
    this.close();
    return Buffer.alloc(0);
  }

  abandon(): void {
    this.close();
  }

  #closeQueue(): void {
    if (this.#queue) this.#queues.close(this.#queue);
    this.#queue = undefined;
  }
}
