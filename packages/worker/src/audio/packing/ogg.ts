// Ogg pages, as RFC 3533 lays them out, for one live stream.
const CAPTURE = Buffer.from('OggS');
const HEADER_BYTES = 27;
const BLANK_HEADER = Buffer.concat([CAPTURE], HEADER_BYTES);
const FIRST_PAGE = 2;
const SERIAL_NUMBER = 1;
const FULL_SEGMENT = 255;
/** Ten times the longest Opus packet, and room for any sane list of tags. */
const MAX_PACKET_BYTES = 600_000;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 24;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  return crc;
});

function checksum(page: Uint8Array): number {
  let crc = 0;
  for (let i = 0; i < page.length; i++) crc = (crc << 8) ^ (CRC_TABLE[(crc >>> 24) ^ (page[i] as number)] as number);
  return crc >>> 0;
}

/** A page that holds one packet. `granule` counts the 48 kHz samples up to its end. */
export function oggPage(packet: Uint8Array, sequence: number, granule: number): Buffer {
  const segments = Math.floor(packet.length / FULL_SEGMENT) + 1;
  const bodyAt = HEADER_BYTES + segments;
  const page = Buffer.allocUnsafe(bodyAt + packet.length);
  page.set(BLANK_HEADER);
  page[5] = sequence === 0 ? FIRST_PAGE : 0;
  page.writeUIntLE(granule, 6, 6);
  page.writeUInt32LE(SERIAL_NUMBER, 14);
  page.writeUInt32LE(sequence, 18);
  page[26] = segments;
  if (segments > 1) page.fill(FULL_SEGMENT, HEADER_BYTES, bodyAt - 1);
  page[bodyAt - 1] = packet.length % FULL_SEGMENT;
  page.set(packet, bodyAt);
  page.writeUInt32LE(checksum(page), 22);
  return page;
}

/** Finds the packets in a byte stream that may be cut anywhere. Bytes outside a page are skipped. */
export class OggReader {
  #rest: Buffer = Buffer.alloc(0);
  #packet: Buffer = Buffer.alloc(0);

  push(bytes: Uint8Array): Buffer[] {
    const packets: Buffer[] = [];
    let rest = Buffer.concat([this.#rest, bytes]);
    for (;;) {
      const start = rest.indexOf(CAPTURE);
      rest = rest.subarray(start < 0 ? 1 - CAPTURE.length : start);
      let at = HEADER_BYTES + (rest[26] ?? 0);
      const segments = rest.subarray(HEADER_BYTES, at);
      if (rest.length < segments.reduce((end, length) => end + length, at)) break;
      for (const length of segments) {
        if (this.#packet.length < MAX_PACKET_BYTES)
          this.#packet = Buffer.concat([this.#packet, rest.subarray(at, at + length)]);
        at += length;
        if (length === FULL_SEGMENT) continue;
        packets.push(this.#packet);
        this.#packet = Buffer.alloc(0);
      }
      rest = rest.subarray(at);
    }
    this.#rest = rest;
    return packets;
  }
}
