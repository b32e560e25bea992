import { HEADER_BYTES, MAX_DATAGRAM_BYTES, RTCP_HEADER_BYTES } from '../packet.ts';
import {
  ciphersFor,
  ENCRYPTED_FLAG,
  MAX_TRAILER_BYTES,
  type PacketCipher,
  prefixesOf,
  SEQUENCE_CYCLE,
  SRTP_SUITES,
  type SrtpSuite,
} from './ciphers.ts';
import type { PacketIndexes } from './schedule.ts';

const sealed = Buffer.alloc(MAX_DATAGRAM_BYTES + MAX_TRAILER_BYTES);
const sealedPrefix = prefixesOf(sealed);

/**
 * Encrypts one stream. Each packet is given the stream's SSRC and its next index here, so no caller can repeat an
 * index. A result is valid only until the next packet of any stream, and is undefined if no index is free yet.
 */
export class SrtpOutbound {
  readonly indexes: PacketIndexes;
  readonly #rtp: PacketCipher;
  readonly #rtcp: PacketCipher;
  readonly #aead: boolean;

  constructor(suite: SrtpSuite, master: string, indexes: PacketIndexes) {
    ({ rtp: this.#rtp, rtcp: this.#rtcp } = ciphersFor(suite, master));
    this.#aead = SRTP_SUITES[suite].aead;
    this.indexes = indexes;
  }

  /** `packet` must have the fixed header alone. `frame` is given if it will not leave before then. */
  protectRtp(packet: Buffer, frame?: number): Buffer | undefined {
    const index = this.indexes.nextRtp(frame);
    if (index === undefined) return undefined;
    sealed.set(packet);
    sealed.writeUInt16BE(index % SEQUENCE_CYCLE, 2);
    sealed.writeUInt32BE(this.indexes.ssrc, 8);
    const result = sealedPrefix(packet.length + this.#rtp.tagBytes);
    this.#rtp.seal(result, HEADER_BYTES, packet.length, packet.length, index);
    return result;
  }

  /** GCM puts the tag before the index, and HMAC puts it after. */
  protectRtcp(packet: Buffer): Buffer | undefined {
    const index = this.indexes.nextRtcp();
    if (index === undefined) return undefined;
    const { length } = packet;
    const { tagBytes } = this.#rtcp;
    sealed.set(packet);
    sealed.writeUInt32BE(this.indexes.ssrc, 4);
    sealed.writeUInt32BE(ENCRYPTED_FLAG + index, this.#aead ? length + tagBytes : length);
    this.#rtcp.seal(sealed, RTCP_HEADER_BYTES, length, this.#aead ? length : length + 4, index);
    return sealedPrefix(length + 4 + tagBytes);
  }
}
