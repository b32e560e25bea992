import type { WebSocketWriter } from '@trunkline/gateways';
import { BaseConnection, type CallConnection, isCleanClose } from '../connection.ts';
import { FrameError } from '../frame-reader.ts';
import type { UwsSocket } from './library.ts';

const DROPPED = 2;

/** The library copies its fields into the socket, so the connection cannot be the data itself. */
export interface UserData {
  readonly connection: UwsConnection;
}

/** A WebSocket that this worker accepted itself. No other process can take it, so a move means a reconnect. */
export class UwsConnection extends BaseConnection implements CallConnection, WebSocketWriter {
  /** Unset once closed, when any use of it would throw. */
  socket: UwsSocket<UserData> | undefined;

  receive(message: ArrayBuffer | undefined, binary: boolean): void {
    try {
      this.events?.activity();
      if (message) this.events?.message(Buffer.from(message), binary);
    } catch (error) {
      this.detach()?.failed(error);
    }
  }

  closed(code: number, reason: string): void {
    this.socket = undefined;
    // The library drops a peer that breaks the protocol, and says so only in words.
    if (/^Received /.test(reason) && code === 1006) this.detach()?.failed(new FrameError(reason));
    else this.detach()?.closed(isCleanClose(code));
  }

  sendText(text: string): void {
    this.#send(text, false);
  }

  sendBinary(bytes: Uint8Array): void {
    this.#send(bytes, true);
  }

  ping(): void {
    this.socket?.ping();
  }

  feed(): void {}

  async release(): Promise<Buffer> {
    this.detach();
    return Buffer.alloc(0);
  }

  abandon(): void {
    this.detach();
    this.socket?.close();
  }

  close(code: number): void {
    this.detach();
    this.socket?.end(code);
  }

  #send(message: string | Uint8Array, binary: boolean): void {
    // Not at once: the library reports a close synchronously, in the middle of the session's own work.
    if (this.socket?.send(message, binary) === DROPPED) setImmediate(() => this.socket?.close());
  }
}
