import { MAX_DATAGRAM_BYTES } from './codecs.ts';

export const HEADER_BYTES = 12;

export interface RtpPacket {
  readonly marker: boolean;
  readonly payloadType: number;
  readonly sequence: number;
  readonly timestamp: number;
  readonly ssrc: number;
  /** A view of the datagram. */
  readonly payload: Uint8Array;
}

/** Tells RTP from RTCP, whose packet types lie in a range that no RTP payload type may use (RFC 5761). */
export function isRtp(datagram: Uint8Array): boolean {
  const type = (datagram[1] ?? 0) & 0x7f;
  const sized = datagram.length >= HEADER_BYTES && datagram.length <= MAX_DATAGRAM_BYTES;
  return sized && (datagram[0] ?? 0) >> 6 === 2 && (type < 64 || type > 95);
}

/**
 * RFC 3550, section 5.1. Undefined if the datagram is anything else.
 *
 *     | V=2 (2) | padding (1) | extension (1) | CSRC count (4) | marker (1) | payload type (7) |
 *     | sequence (16) | timestamp (32) | SSRC (32) | CSRCs | extension | payload | padding |
 */
export function readPacket(datagram: Buffer): RtpPacket | undefined {
  if (!isRtp(datagram)) return undefined;
  const flags = datagram.readUInt8(0);
  let start = HEADER_BYTES + 4 * (flags & 0x0f);
  if (flags & 0x10) {
    if (start + 4 > datagram.length) return undefined;
    start += 4 + 4 * datagram.readUInt16BE(start + 2);
  }
  const length = datagram.length - start - (flags & 0x20 ? datagram.readUInt8(datagram.length - 1) : 0);
  if (length < 0) return undefined;
  return {
    marker: datagram.readUInt8(1) >= 0x80,
    payloadType: datagram.readUInt8(1) & 0x7f,
    sequence: datagram.readUInt16BE(2),
    timestamp: datagram.readInt32BE(4),
    ssrc: datagram.readInt32BE(8),
    payload: new Uint8Array(datagram.buffer, datagram.byteOffset + start, length),
  };
}
