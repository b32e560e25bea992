// A frame is a type byte, a big-endian 16-bit length, and the payload.

import { MalformedMessage, type MessageReader } from '../media.ts';

export const FRAME_HEADER_BYTES = 3;
export const FrameType = { terminate: 0x00, uuid: 0x01, digit: 0x03, audio: 0x10, error: 0xff } as const;
/** The sample rate of each audio frame type, starting at `FrameType.audio`. */
export const SAMPLE_RATES = [8000, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000];
/** This is the largest frame that the length field can describe. */
const MAX_FRAME_BYTES = FRAME_HEADER_BYTES + 0xffff;
const EMPTY = Buffer.alloc(0);

export class AudioSocketReader implements MessageReader {
  readonly #onFrame: (frame: Buffer) => void;
  /** The sample rate to look for while realigning. It is unset once the start of a frame is found. */
  #soughtRate: number | undefined;
  #skippedBytes = 0;
  #partial: Buffer = EMPTY;

  /** `onFrame` gets header and payload. With `realignAt`, bytes are skipped up to a frame of audio at that rate. */
  constructor(onFrame: (frame: Buffer) => void, realignAt?: number) {
    this.#onFrame = onFrame;
    this.#soughtRate = realignAt;
  }

  push(chunk: Buffer, length: number): void {
    const joined = this.#partial.length > 0;
    const bytes = joined ? Buffer.concat([this.#partial, chunk.subarray(0, length)]) : chunk;
    const end = joined ? bytes.length : length;
    let at = this.#soughtRate ? this.#realign(bytes, end, this.#soughtRate) : 0;
    while (!this.#soughtRate && at + FRAME_HEADER_BYTES <= end) {
      const next = at + FRAME_HEADER_BYTES + bytes.readUInt16BE(at + 1);
      if (next > end) break;
      this.#onFrame(bytes.subarray(at, next));
      at = next;
    }
    this.#partial = at === end ? EMPTY : Buffer.from(bytes.subarray(at, end));
  }

  unread(): Buffer {
    return this.#partial;
  }

  /** Finds the next frame. Asterisk's frames last 10, 20, 30 or 40 ms, so audio rarely looks like a header. */
  #realign(bytes: Buffer, end: number, rate: number): number {
    const type = FrameType.audio + SAMPLE_RATES.indexOf(rate);
    let at = 0;
    for (; at + FRAME_HEADER_BYTES <= end; at++) {
      if (bytes[at] !== type || ![10, 20, 30, 40].includes((bytes.readUInt16BE(at + 1) * 500) / rate)) continue;
      this.#soughtRate = undefined;
      return at;
    }
    this.#skippedBytes += at;
    if (this.#skippedBytes > MAX_FRAME_BYTES) throw new MalformedMessage('no frame could be found after a crash');
    return at;
  }
}
