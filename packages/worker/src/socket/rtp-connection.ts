import type { RtpWire } from '@trunkline/gateways';
import { udpSocketFromHandle } from '@trunkline/protocol';
import { RtpSocket } from '@trunkline/sip';
import type { Connection, SocketEvents } from './connection.ts';

/** A call's RTP port. The dispatcher keeps it open, so packets wait in the kernel while the call moves. */
export class RtpConnection extends RtpSocket implements Connection, RtpWire {
  readonly #events: SocketEvents;

  constructor(handle: unknown, events: SocketEvents) {
    super(udpSocketFromHandle(handle), (datagram) => this.feed(datagram));
    this.#events = events;
  }

  feed(datagram: Buffer): void {
    try {
      this.#events.activity();
      this.#events.message(datagram, true);
    } catch (error) {
      this.close();
      this.#events.failed(error);
    }
  }

  sendBinary(packet: Uint8Array): void {
    this.send(packet);
  }

  async release(): Promise<Buffer> {
    this.close();
    return Buffer.alloc(0);
  }

  abandon(): void {
    this.close();
  }
}
