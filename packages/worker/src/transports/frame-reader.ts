export const MAX_WEBSOCKET_MESSAGE_BYTES = 64 * 1024;
const MAX_FRAGMENTS = 256;
const MAX_CONTROL_BYTES = 125;
const HEAD_BYTES = 16;
const MASK_BYTES = 4;

export const Opcode = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 } as const;
const FINAL = 0x80;
const MASKED = 0x80;
const EMPTY = Buffer.alloc(0);

export class FrameError extends Error {
  override readonly name = 'FrameError';
  readonly closeCode: number;

  constructor(message: string, closeCode = 1002) {
    super(message);
    this.closeCode = closeCode;
  }
}

export class RealignmentError extends Error {
  override readonly name = 'RealignmentError';
}

/** `payload` is valid only until this returns. */
export type MessageHandler = (opcode: number, payload: Buffer) => void;
export type FrameMatcher = (binary: boolean, length: number, head: Buffer) => boolean;

function headerLength(lengthCode: number): number {
  return (lengthCode === 126 ? 4 : lengthCode === 127 ? 10 : 2) + MASK_BYTES;
}

function payloadLength(bytes: Buffer, at: number, lengthCode: number): number {
  if (lengthCode < 126) return lengthCode;
  return lengthCode === 126 ? bytes.readUInt16BE(at + 2) : Number(bytes.readBigUInt64BE(at + 2));
}

function unmask(view: DataView, from: number, to: number): void {
  const mask = view.getInt32(from - MASK_BYTES, true);
  let at = from;
  for (; at + 4 <= to; at += 4) view.setInt32(at, view.getInt32(at, true) ^ mask, true);
  for (let shift = 0; at < to; at++, shift += 8) view.setUint8(at, view.getUint8(at) ^ (mask >> shift));
}

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/**
 * Reads a client's WebSocket frames (RFC 6455, no extensions). Unlike the reader in `ws`, it can
 * hand a half-read message to another process, and find its place in a stream cut mid-frame.
 */
export class FrameReader {
  readonly #onMessage: MessageHandler;
  /** The matcher is set while realigning, until the start of a frame is found. */
  #recognises: FrameMatcher | undefined;
  #skippedBytes = 0;
  #partialFrame: Buffer = EMPTY;
  #fragments: Buffer[] = [];
  #fragmentedOpcode = 0;
  #lastBytes: Buffer = EMPTY;
  #lastView = viewOf(EMPTY);

  constructor(onMessage: MessageHandler, realignBy?: FrameMatcher) {
    this.#onMessage = onMessage;
    this.#recognises = realignBy;
  }

  /** Reads the first `length` bytes, unmasking them in place. Throws a `FrameError`. */
  push(chunk: Buffer, length = chunk.length): void {
    const joined = this.#partialFrame.length > 0;
    const bytes = joined ? Buffer.concat([this.#partialFrame, chunk.subarray(0, length)]) : chunk;
    const end = joined ? bytes.length : length;
    let at = this.#recognises ? this.#realign(bytes, end, this.#recognises) : 0;
    if (!this.#recognises) at = this.#readFrames(bytes, at, end);
    this.#partialFrame = at === end ? EMPTY : Buffer.from(bytes.subarray(at, end));
  }

  /** Returns the bytes of an incomplete message, which the socket's next reader must be given first. */
  unread(): Buffer {
    if (this.#fragments.length === 0) return this.#partialFrame;
    const payload = Buffer.concat(this.#fragments);
    const header = Buffer.alloc(headerLength(127));
    header[0] = this.#fragmentedOpcode;
    header[1] = MASKED | 127;
    header.writeBigUInt64BE(BigInt(payload.length), 2);
    return Buffer.concat([header, payload, this.#partialFrame]);
  }

  #readFrames(bytes: Buffer, start: number, end: number): number {
    if (bytes !== this.#lastBytes) {
      this.#lastBytes = bytes;
      this.#lastView = viewOf(bytes);
    }
    const view = this.#lastView;
    let at = start;
    while (at + 2 <= end) {
      const first = view.getUint8(at);
      const second = view.getUint8(at + 1);
      if (first & 0x70 || !(second & MASKED)) throw new FrameError('a frame is unmasked or uses an extension');
      const from = at + headerLength(second & 0x7f);
      if (from > end) break;
      const to = from + payloadLength(bytes, at, second & 0x7f);
      if (to - from > MAX_WEBSOCKET_MESSAGE_BYTES) throw tooLarge();
      if (to > end) break;
      unmask(view, from, to);
      this.#onFrame(first & 0x0f, (first & FINAL) !== 0, bytes.subarray(from, to));
      at = to;
    }
    return at;
  }

  #onFrame(opcode: number, final: boolean, payload: Buffer): void {
    if (opcode >= Opcode.close && opcode <= Opcode.pong) {
      if (!final || payload.length > MAX_CONTROL_BYTES)
        throw new FrameError('a control frame is fragmented or too long');
      this.#onMessage(opcode, payload);
    } else if (opcode > Opcode.binary || (opcode === Opcode.continuation) !== this.#fragments.length > 0) {
      throw new FrameError(`opcode ${opcode} is out of place`);
    } else if (final && opcode !== Opcode.continuation) {
      this.#onMessage(opcode, payload);
    } else {
      this.#onFragment(opcode, final, payload);
    }
  }

  #onFragment(opcode: number, final: boolean, payload: Buffer): void {
    if (opcode !== Opcode.continuation) this.#fragmentedOpcode = opcode;
    if (this.#fragments.push(Buffer.from(payload)) > MAX_FRAGMENTS) {
      throw new FrameError(`a message has over ${MAX_FRAGMENTS} fragments`, 1009);
    }
    if (this.#fragments.reduce((sum, fragment) => sum + fragment.length, 0) > MAX_WEBSOCKET_MESSAGE_BYTES)
      throw tooLarge();
    if (final) this.#onMessage(this.#fragmentedOpcode, Buffer.concat(this.#fragments.splice(0)));
  }

  /** Returns the offset of the first recognised frame, or else of the first bytes that may still become one. */
  #realign(bytes: Buffer, end: number, recognises: FrameMatcher): number {
    let at = 0;
    for (; at + 2 <= end; at++) {
      const opcode = bytes.readUInt8(at) ^ FINAL;
      const second = bytes.readUInt8(at + 1);
      if ((opcode !== Opcode.text && opcode !== Opcode.binary) || !(second & MASKED)) continue;
      const from = at + headerLength(second & 0x7f);
      if (from > end) break;
      const length = payloadLength(bytes, at, second & 0x7f);
      const headEnd = from + Math.min(length, HEAD_BYTES);
      if (headEnd > end) break;
      const copy = Buffer.from(bytes.subarray(from - MASK_BYTES, headEnd));
      unmask(viewOf(copy), MASK_BYTES, copy.length);
      if (
        length <= MAX_WEBSOCKET_MESSAGE_BYTES &&
        recognises(opcode === Opcode.binary, length, copy.subarray(MASK_BYTES))
      ) {
        this.#recognises = undefined;
        return at;
      }
    }
    this.#skippedBytes += at;
    if (this.#skippedBytes > 2 * MAX_WEBSOCKET_MESSAGE_BYTES)
      throw new RealignmentError('no frame could be found after a crash');
    return at;
  }
}

function tooLarge(): FrameError {
  return new FrameError(`a message is over ${MAX_WEBSOCKET_MESSAGE_BYTES} bytes`, 1009);
}
