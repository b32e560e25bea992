import { isCleanClose } from '@trunkline/core';
import type { WebSocketWriter } from '@trunkline/gateways';
import { type FrameMatcher, FrameReader, Opcode } from './frame-reader.ts';
import { TcpConnection } from './tcp-connection.ts';

/** Every call builds its frames here, because each is written or copied before the next. */
const writeBuffer = Buffer.allocUnsafeSlow(64 * 1024);

/** Returns a frame with its header written and room for its payload, so that one write sends the whole frame. */
function startFrame(opcode: number, payloadLength: number): Buffer {
  const extra = payloadLength < 126 ? 0 : payloadLength < 65536 ? 2 : 8;
  const length = 2 + extra + payloadLength;
  const frame = length > writeBuffer.length ? Buffer.allocUnsafe(length) : writeBuffer.subarray(0, length);
  frame[0] = 0x80 | opcode;
  frame[1] = extra === 0 ? payloadLength : extra === 2 ? 126 : 127;
  if (extra === 2) frame.writeUInt16BE(payloadLength, 2);
  if (extra === 8) frame.writeBigUInt64BE(BigInt(payloadLength), 2);
  return frame;
}

/** The server's end of a WebSocket whose handshake another process made. */
export class WebSocketConnection extends TcpConnection implements WebSocketWriter {
  protected readonly reader: FrameReader;

  constructor(handle: unknown, realignBy?: FrameMatcher) {
    super(handle, false);
    this.reader = new FrameReader((opcode, payload) => this.#onMessage(opcode, payload), realignBy);
  }

  sendText(text: string): void {
    const length = Buffer.byteLength(text);
    const frame = startFrame(Opcode.text, length);
    frame.write(text, frame.length - length);
    this.write(frame);
  }

  sendBinary(bytes: Uint8Array): void {
    this.#send(Opcode.binary, bytes);
  }

  ping(): void {
    this.#send(Opcode.ping, new Uint8Array());
  }

  protected sendClose(code: number): void {
    this.#send(Opcode.close, Uint8Array.of(code >> 8, code & 0xff));
  }

  #onMessage(opcode: number, payload: Buffer): void {
    this.events?.activity();
    if (opcode <= Opcode.binary) this.events?.message(payload, opcode === Opcode.binary);
    else if (opcode === Opcode.ping) this.#send(Opcode.pong, payload);
    else if (opcode === Opcode.close) {
      this.detach()?.closed(isCleanClose(payload.length >= 2 ? payload.readUInt16BE(0) : 1005));
    }
  }

  #send(opcode: number, payload: Uint8Array): void {
    const frame = startFrame(opcode, payload.length);
    frame.set(payload, frame.length - payload.length);
    this.write(frame);
  }
}
