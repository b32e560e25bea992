import type { Socket } from 'node:net';
import { writeNow } from '@trunkline/protocol';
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

const MAX_HEADER_BYTES = 14;

/** Every socket builds its frames here, since a load test sends tens of thousands of them a second. */
let frame = Buffer.allocUnsafeSlow(4096);
let view = new DataView(frame.buffer);

/** Puts one masked message in `frame`, so that it takes one write and can be cut anywhere. Returns its length. */
function buildFrame(opcode: number, payload: string | Uint8Array): number {
  const length = Buffer.byteLength(payload);
  if (MAX_HEADER_BYTES + length > frame.length) {
    frame = Buffer.allocUnsafeSlow(MAX_HEADER_BYTES + length);
    view = new DataView(frame.buffer);
  }
  const lengthBytes = length < 126 ? 0 : length < 2 ** 16 ? 2 : 8;
  const maskAt = 2 + lengthBytes;
  const payloadAt = maskAt + 4;
  const end = payloadAt + length;
  frame[0] = 0x80 | opcode;
  frame[1] = 0x80 | (lengthBytes === 0 ? length : lengthBytes === 2 ? 126 : 127);
  if (lengthBytes === 2) frame.writeUInt16BE(length, 2);
  if (lengthBytes === 8) frame.writeBigUInt64BE(BigInt(length), 2);
  if (typeof payload === 'string') frame.write(payload, payloadAt);
  else frame.set(payload, payloadAt);
  applyMask(view, maskAt, end);
  return end;
}

function applyMask(bytes: DataView, maskAt: number, end: number): void {
  const mask = (Math.random() * 2 ** 32) | 0;
  bytes.setInt32(maskAt, mask);
  let at = maskAt + 4;
  for (; at + 4 <= end; at += 4) bytes.setInt32(at, bytes.getInt32(at) ^ mask);
  for (let shift = 24; at < end; at++, shift -= 8) bytes.setUint8(at, bytes.getUint8(at) ^ (mask >> shift));
}

/** The WebSocket that a gateway opens to a bot. */
export class GatewaySocket {
  readonly #webSocket: WebSocket;
  readonly #splitFrames: boolean;
  /** Frames go whole and without TLS, so they can be written straight to the socket. */
  readonly #direct: boolean;
  #socket: Socket | undefined;
  #unwritten: Buffer | undefined;

  constructor(url: string, { headers, protocol, splitFrames }: GatewaySocketOptions, events: GatewaySocketEvents) {
    let refusal: string | undefined;
    this.#splitFrames = splitFrames;
    this.#direct = !splitFrames && url.startsWith('ws:');
    this.#webSocket = new WebSocket(url, protocol, {
      headers,
      perMessageDeflate: false,
      autoPong: false,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    })
      .on('upgrade', ({ socket }) => (this.#socket = socket))
      .on('open', events.opened)
      .on('message', events.message)
      .on('ping', (data) => this.#send(PONG, data))
      .on('error', ({ message }) => (refusal = this.#socket ? undefined : message))
      .on('close', () => events.closed(refusal));
  }

  send(message: string | Uint8Array): void {
    this.#send(typeof message === 'string' ? TEXT : BINARY, message);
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

  #send(opcode: number, payload: string | Uint8Array): void {
    const length = buildFrame(opcode, payload);
    if (this.#direct && this.#socket && this.#webSocket.readyState === WebSocket.OPEN) {
      writeNow(this.#socket, frame, length);
      return;
    }
    const bytes = Buffer.from(frame.subarray(0, length));
    const cut = this.#splitFrames ? 1 + Math.floor(Math.random() * (length - 1)) : 0;
    this.sendBytes(cut ? bytes.subarray(0, cut) : bytes);
    if (!cut) return;
    this.#unwritten = bytes.subarray(cut);
    setTimeout(() => this.#flush(), SPLIT_DELAY_MS);
  }

  #flush(): void {
    if (this.#unwritten && this.#webSocket.readyState === WebSocket.OPEN) this.#socket?.write(this.#unwritten);
    this.#unwritten = undefined;
  }
}
