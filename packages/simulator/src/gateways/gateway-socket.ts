import type { Socket } from 'node:net';
import { WebSocket } from 'ws';

export interface GatewaySocketOptions {
  readonly headers: Record<string, string>;
  readonly protocol?: string | undefined;
  /** Write each message in two parts, some milliseconds apart, as a congested network delivers it. */
  readonly splitFrames: boolean;
}

export interface GatewaySocketEvents {
  opened(): void;
  message(data: Buffer, binary: boolean): void;
  /** `refusal` says why a socket never opened. */
  closed(refusal: string | undefined): void;
}

const TEXT = 0x1;
const BINARY = 0x2;
const PONG = 0xa;
const SPLIT_DELAY_MS = 5;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const CLOSE_TIMEOUT_MS = 2000;

/** One masked frame in one buffer, so that it takes one write and can be cut anywhere. */
function clientFrame(opcode: number, payload: string | Uint8Array): Buffer {
  const length = Buffer.byteLength(payload);
  const lengthBytes = length < 126 ? 0 : length < 2 ** 16 ? 2 : 8;
  const maskAt = 2 + lengthBytes;
  const payloadAt = maskAt + 4;
  const frame = Buffer.allocUnsafe(payloadAt + length);
  frame[0] = 0x80 | opcode;
  frame[1] = 0x80 | (lengthBytes === 0 ? length : lengthBytes === 2 ? 126 : 127);
  if (lengthBytes === 2) frame.writeUInt16BE(length, 2);
  if (lengthBytes === 8) frame.writeBigUInt64BE(BigInt(length), 2);
  if (typeof payload === 'string') frame.write(payload, payloadAt);
  else frame.set(payload, payloadAt);

  const mask = (Math.random() * 2 ** 32) | 0;
  const view = new DataView(frame.buffer, frame.byteOffset, frame.length);
  view.setInt32(maskAt, mask);
  let at = payloadAt;
  for (; at + 4 <= frame.length; at += 4) view.setInt32(at, view.getInt32(at) ^ mask);
  for (let shift = 24; at < frame.length; at++, shift -= 8) view.setUint8(at, view.getUint8(at) ^ (mask >> shift));
  return frame;
}

/** The WebSocket that a gateway opens to a bot. */
export class GatewaySocket {
  readonly #webSocket: WebSocket;
  readonly #splitFrames: boolean;
  #socket: Socket | undefined;
  #unwritten: Buffer | undefined;

  constructor(url: string, { headers, protocol, splitFrames }: GatewaySocketOptions, events: GatewaySocketEvents) {
    let refusal: string | undefined;
    this.#splitFrames = splitFrames;
    this.#webSocket = new WebSocket(url, protocol, {
      headers,
      perMessageDeflate: false,
      autoPong: false,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    })
      .on('upgrade', ({ socket }) => (this.#socket = socket))
      .on('open', events.opened)
      .on('message', events.message)
      .on('ping', (data) => this.#write(clientFrame(PONG, data)))
      .on('error', ({ message }) => (refusal = this.#socket ? undefined : message))
      .on('close', () => events.closed(refusal));
  }

  send(message: string | Uint8Array): void {
    this.#write(clientFrame(typeof message === 'string' ? TEXT : BINARY, message));
  }

  sendBytes(bytes: Uint8Array): void {
    if (this.#webSocket.readyState !== WebSocket.OPEN) return;
    this.#flush();
    this.#socket?.write(bytes);
  }

  close(): void {
    this.#flush();
    this.#webSocket.close(1000);
    setTimeout(() => this.#webSocket.terminate(), CLOSE_TIMEOUT_MS).unref();
  }

  #write(frame: Buffer): void {
    const cut = this.#splitFrames ? 1 + Math.floor(Math.random() * (frame.length - 1)) : 0;
    this.sendBytes(cut ? frame.subarray(0, cut) : frame);
    if (!cut) return;
    this.#unwritten = frame.subarray(cut);
    setTimeout(() => this.#flush(), SPLIT_DELAY_MS);
  }

  #flush(): void {
    if (this.#unwritten && this.#webSocket.readyState === WebSocket.OPEN) this.#socket?.write(this.#unwritten);
    this.#unwritten = undefined;
  }
}
