import type { Socket } from 'node:net';
import type { MessageReader, TcpMedia, TcpWriter } from '@trunkline/gateways';
import { readWaiting, socketFromHandle, writeNow } from '@trunkline/protocol';
import { BaseConnection, type CallConnection, MAX_UNSENT_BYTES } from './connection.ts';

const CLOSE_TIMEOUT_MS = 1000;

/** Every call shares this buffer, because each read is consumed before the next. */
const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

/** A TCP connection that another process accepted. Subclasses add the framing. */
export abstract class TcpConnection extends BaseConnection implements CallConnection {
  protected abstract readonly reader: MessageReader;
  readonly #socket: Socket;
  #polled = false;

  /** `finIsCleanClose` is for a protocol whose peer hangs up by closing the connection. */
  constructor(handle: unknown, finIsCleanClose: boolean) {
    super();
    this.#socket = socketFromHandle(handle, readBuffer, (length) => this.feed(readBuffer, length));
    const onLost = () => this.detach()?.closed(finIsCleanClose);
    this.#socket.on('error', onLost).on('end', onLost);
  }

  feed(bytes: Buffer, length = bytes.length): void {
    if (!this.events) return;
    try {
      this.reader.push(bytes, length);
    } catch (error) {
      this.detach()?.failed(error);
    }
  }

  pause(): void {
    this.#socket.pause();
    this.#polled = true;
  }

  poll(): void {
    if (!this.#polled) return;
    const length = readWaiting(this.#socket, readBuffer);
    // At the end of the stream, listening lets Node find the end too and emit `end` as usual.
    if (length === 0) this.listen();
    else if (length !== undefined) this.feed(readBuffer, length);
  }

  listen(): void {
    if (this.#polled) this.#socket.resume();
    this.#polled = false;
  }

  async release(): Promise<Buffer | undefined> {
    this.detach();
    this.#socket.pause();
    const flushed = await new Promise<boolean>((resolve) => {
      setTimeout(resolve, CLOSE_TIMEOUT_MS, false).unref();
      this.#socket.write('', (error) => resolve(!error));
    });
    return flushed ? this.reader.unread() : undefined;
  }

  abandon(): void {
    this.detach();
    this.#socket.destroy();
  }

  close(code: number): void {
    this.detach();
    this.sendClose(code);
    // Closing with unread input would reset the connection, and the peer might lose our last frames.
    this.#socket.end().resume();
    setTimeout(() => this.#socket.destroy(), CLOSE_TIMEOUT_MS).unref();
  }

  protected abstract sendClose(code: number): void;

  /** `frame` may be reused once this returns. */
  protected write(frame: Uint8Array): void {
    if (!this.#socket.writable) return;
    writeNow(this.#socket, frame, frame.length);
    if (this.#socket.writableLength > MAX_UNSENT_BYTES) this.#socket.destroy(new Error('the peer stopped reading'));
  }
}

/** A TCP connection with a gateway's own framing, such as AudioSocket's. */
export class FramedTcpConnection extends TcpConnection implements TcpWriter {
  protected readonly reader: MessageReader;
  readonly #closeMessage: Uint8Array;

  constructor(handle: unknown, media: TcpMedia, realign: boolean) {
    super(handle, true);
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
