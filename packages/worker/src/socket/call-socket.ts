import type { Socket } from 'node:net';
import type { Wire } from '@trunkline/gateways';
import { socketFromHandle } from '@trunkline/protocol';
import { FrameReader, Opcode, type Recogniser } from './frame-reader.ts';

/** Counted once the kernel's own buffer is full. */
const MAX_UNSENT_BYTES = 256 * 1024;
const CLOSE_TIMEOUT_MS = 1000;
/** Normal closure, going away, and no code at all. */
const FAREWELL_CODES = [1000, 1001, 1005];

/** Shared by every call: each read is consumed before the next. */
const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

export interface SocketEvents {
  /** Any message or ping. May throw to refuse it. */
  activity(): void;
  message(data: Buffer, binary: boolean): void;
  /** `farewell` is true if the peer closed on purpose. */
  closed(farewell: boolean): void;
  /** Reading or handling a message threw. Nothing more is delivered. */
  failed(error: unknown): void;
}

/** A frame with room for its payload at the end, so that one write carries it whole. */
function allocateFrame(opcode: number, payloadLength: number): Buffer {
  const extra = payloadLength < 126 ? 0 : payloadLength < 65536 ? 2 : 8;
  const frame = Buffer.allocUnsafe(2 + extra + payloadLength);
  frame[0] = 0x80 | opcode;
  frame[1] = extra === 0 ? payloadLength : extra === 2 ? 126 : 127;
  if (extra === 2) frame.writeUInt16BE(payloadLength, 2);
  if (extra === 8) frame.writeBigUInt64BE(BigInt(payloadLength), 2);
  return frame;
}

/** The server's end of a WebSocket whose handshake another process made. */
export class CallSocket implements Wire {
  readonly #socket: Socket;
  readonly #reader: FrameReader;
  #events: SocketEvents | undefined;

  constructor(handle: unknown, events: SocketEvents, realignBy?: Recogniser) {
    this.#events = events;
    this.#reader = new FrameReader((opcode, payload) => this.#onMessage(opcode, payload), realignBy);
    this.#socket = socketFromHandle(handle, readBuffer, (length) => this.feed(readBuffer, length));
    const onLost = () => this.#detach()?.closed(false);
    this.#socket.on('error', onLost).on('end', onLost);
  }

  feed(bytes: Buffer, length = bytes.length): void {
    if (!this.#events) return;
    try {
      this.#reader.push(bytes, length);
    } catch (error) {
      this.#detach()?.failed(error);
    }
  }

  sendText(text: string): void {
    const length = Buffer.byteLength(text);
    const frame = allocateFrame(Opcode.text, length);
    frame.write(text, frame.length - length);
    this.#write(frame);
  }

  sendBinary(bytes: Uint8Array): void {
    this.#send(Opcode.binary, bytes);
  }

  /** Stops reading and waits for writes to leave. Undefined if they do not: the stream cannot be moved. */
  async release(): Promise<Buffer | undefined> {
    this.#detach();
    this.#socket.pause();
    const flushed = await new Promise<boolean>((resolve) => {
      setTimeout(resolve, CLOSE_TIMEOUT_MS, false).unref();
      this.#socket.write('', (error) => resolve(!error));
    });
    return flushed ? this.#reader.unread() : undefined;
  }

  /** Closes this process's copy only; the peer notices nothing while another is open. */
  abandon(): void {
    this.#detach();
    this.#socket.destroy();
  }

  close(code: number): void {
    this.#detach();
    this.#send(Opcode.close, Uint8Array.of(code >> 8, code & 0xff));
    // Closing with unread input would reset the connection, and the peer might lose our last frames.
    this.#socket.end().resume();
    setTimeout(() => this.#socket.destroy(), CLOSE_TIMEOUT_MS).unref();
  }

  #onMessage(opcode: number, payload: Buffer): void {
    this.#events?.activity();
    if (opcode <= Opcode.binary) this.#events?.message(payload, opcode === Opcode.binary);
    else if (opcode === Opcode.ping) this.#send(Opcode.pong, payload);
    else if (opcode === Opcode.close) {
      this.#detach()?.closed(FAREWELL_CODES.includes(payload.length >= 2 ? payload.readUInt16BE(0) : 1005));
    }
  }

  #send(opcode: number, payload: Uint8Array): void {
    const frame = allocateFrame(opcode, payload.length);
    frame.set(payload, frame.length - payload.length);
    this.#write(frame);
  }

  #write(frame: Buffer): void {
    if (!this.#socket.writable) return;
    this.#socket.write(frame);
    if (this.#socket.writableLength > MAX_UNSENT_BYTES) this.#socket.destroy(new Error('the peer stopped reading'));
  }

  #detach(): SocketEvents | undefined {
    const events = this.#events;
    this.#events = undefined;
    return events;
  }
}
