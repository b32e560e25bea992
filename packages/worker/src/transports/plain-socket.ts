import type { MessageReader, TcpMedia, TcpWriter } from '@trunkline/gateways';
import type { ConnectionEvents } from './connection.ts';
import { TcpConnection } from './tcp-connection.ts';

/** TCP in a gateway's own framing. */
export class FramedTcpConnection extends TcpConnection implements TcpWriter {
  protected readonly reader: MessageReader;
  readonly #closeMessage: Uint8Array;

  constructor(handle: unknown, events: ConnectionEvents, media: TcpMedia, realign: boolean) {
    super(handle, events, true);
    this.#closeMessage = media.closeMessage;
    this.reader = media.reader((message) => {
      this.events?.activity();
      this.events?.message(message, true);
    }, realign);
  }

  sendBinary(bytes: Uint8Array): void {
    this.write(bytes);
  }

  protected sendClose(): void {
    this.write(this.#closeMessage);
  }
}
