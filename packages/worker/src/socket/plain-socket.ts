import type { MessageReader, TcpMedia, TcpWriter } from '@trunkline/gateways';
import type { SocketEvents } from './connection.ts';
import { TcpConnection } from './tcp-connection.ts';

/** TCP in a gateway's own framing. */
export class PlainSocket extends TcpConnection implements TcpWriter {
  protected readonly reader: MessageReader;
  readonly #farewell: Uint8Array;

  constructor(handle: unknown, events: SocketEvents, media: TcpMedia, realign: boolean) {
    super(handle, events, true);
    this.#farewell = media.farewell;
    this.reader = media.reader((message) => {
      this.events?.activity();
      this.events?.message(message, true);
    }, realign);
  }

  sendBinary(bytes: Uint8Array): void {
    this.write(bytes);
  }

  protected sendFarewell(): void {
    this.write(this.#farewell);
  }
}
