// The transforms of RFC 3711 (AES-CM with HMAC-SHA1) and RFC 7714 (AES-GCM), on OpenSSL's primitives.
import { type Cipher, createCipheriv, createDecipheriv, createSecretKey, hash, type KeyObject } from 'node:crypto';
import { MAX_DATAGRAM_BYTES } from '../packet.ts';

/** The suites are in the order in which we offer them. The first is the one that every peer has, and the cheapest. */
export const SRTP_SUITES = {
  AES_CM_128_HMAC_SHA1_80: { aead: false, keyBytes: 16, saltBytes: 14, tagBytes: 10 },
  AEAD_AES_256_GCM: { aead: true, keyBytes: 32, saltBytes: 12, tagBytes: 16 },
  AEAD_AES_128_GCM: { aead: true, keyBytes: 16, saltBytes: 12, tagBytes: 16 },
  AES_CM_128_HMAC_SHA1_32: { aead: false, keyBytes: 16, saltBytes: 14, tagBytes: 4 },
} as const;
export type SrtpSuite = keyof typeof SRTP_SUITES;

export interface SessionKeys {
  readonly key: Buffer;
  readonly salt: Buffer;
  readonly authKey: Buffer;
}

/** RTP and RTCP have session keys of their own. */
export type Protocol = 'rtp' | 'rtcp';

/** Encrypts a packet's bytes from `start` to `end` in place, and authenticates those before `end`. */
export interface PacketCipher {
  readonly tagBytes: number;
  seal(packet: Buffer, start: number, end: number, tagAt: number, index: number): void;
  /** Returns false, and leaves the packet as it was, if the tag is wrong. */
  open(packet: Buffer, start: number, end: number, tagAt: number, index: number): boolean;
}

/** The flag beside an SRTCP index which says that the packet is encrypted. */
export const ENCRYPTED_FLAG = 2 ** 31;
export const SEQUENCE_CYCLE = 2 ** 16;
/** The longest tag, and SRTCP's index. */
export const MAX_TRAILER_BYTES = 20;
const BATCH_PACKETS = 8;
const BLOCK_BYTES = 16;
const SHA1 = { blockBytes: 64, digestBytes: 20 };
const SSRC_AT = { rtp: 8, rtcp: 4 };
const FIRST_LABEL = { rtp: 0, rtcp: 3 };
const SRTCP_HMAC_BYTES = 10;

/** All calls share these buffers, because each packet is finished before the next is begun. */
const counterBlocks = Buffer.alloc(MAX_DATAGRAM_BYTES);
const counterWords = new DataView(counterBlocks.buffer, counterBlocks.byteOffset);
const hashInput = Buffer.alloc(SHA1.blockBytes + MAX_DATAGRAM_BYTES + MAX_TRAILER_BYTES);
const nonce = Buffer.alloc(12);
const indexWord = Buffer.alloc(4);

/** Returns a function that gives the first bytes of `buffer`, and makes each length's view only once. */
export function prefixesOf(buffer: Buffer): (length: number) => Buffer {
  const views = new Map<number, Buffer>();
  return (length) => views.get(length) ?? (views.set(length, buffer.subarray(0, length)).get(length) as Buffer);
}

const counterPrefix = prefixesOf(counterBlocks);
const hashPrefix = prefixesOf(hashInput);

/** RFC 3711, section 4.3, with a key derivation rate of zero. `master` is the master key followed by the salt. */
export function deriveSessionKeys(suite: SrtpSuite, master: Buffer, protocol: Protocol): SessionKeys {
  const { keyBytes, saltBytes } = SRTP_SUITES[suite];
  const derive = (label: number, bytes: number) => {
    const iv = Buffer.alloc(BLOCK_BYTES);
    master.copy(iv, 0, keyBytes);
    iv.writeUInt8(iv.readUInt8(7) ^ (FIRST_LABEL[protocol] + label), 7);
    return createCipheriv(`aes-${8 * keyBytes}-ctr`, master.subarray(0, keyBytes), iv).update(Buffer.alloc(bytes));
  };
  return { key: derive(0, keyBytes), authKey: derive(1, SHA1.digestBytes), salt: derive(2, saltBytes) };
}

/**
 * Counter mode and HMAC are composed here from a lasting ECB cipher and one-shot hashes. Node's own classes for them
 * need a new native object for each packet, which takes three times as long. Each use of the cipher still allocates,
 * so the key streams of several packets are made at once.
 */
class CounterModeCipher implements PacketCipher {
  readonly tagBytes: number;
  readonly #protocol: Protocol;
  readonly #aes: Cipher;
  readonly #salt: readonly [number, number, number, number];
  readonly #innerPad = Buffer.alloc(SHA1.blockBytes, 0x36);
  readonly #outerPad = Buffer.alloc(SHA1.blockBytes, 0x5c);
  /** The key streams of `#packets` packets of `#ssrc`, from index `#first` on, each `#streamBytes` long. */
  #streams = new Uint8Array();
  #streamWords = new DataView(this.#streams.buffer);
  #ssrc = 0;
  #first = 0;
  #packets = 0;
  #streamBytes = 0;

  constructor({ key, salt, authKey }: SessionKeys, protocol: Protocol, tagBytes: number) {
    this.tagBytes = tagBytes;
    this.#protocol = protocol;
    this.#aes = createCipheriv('aes-128-ecb', key, null);
    this.#salt = [salt.readInt32BE(0), salt.readInt32BE(4), salt.readInt32BE(8), salt.readUInt16BE(12) << 16];
    for (const pad of [this.#innerPad, this.#outerPad])
      for (const [at, byte] of authKey.entries()) pad.writeUInt8(pad.readUInt8(at) ^ byte, at);
  }

  seal(packet: Buffer, start: number, end: number, tagAt: number, index: number): void {
    this.#applyKeyStream(packet, start, end, index);
    const tag = this.#hmac(packet, end, index);
    for (let at = 0; at < this.tagBytes; at++) packet[tagAt + at] = tag.charCodeAt(at);
  }

  open(packet: Buffer, start: number, end: number, tagAt: number, index: number): boolean {
    const tag = this.#hmac(packet, end, index);
    // Every byte is compared, so that the time taken says nothing about the right tag.
    let difference = 0;
    for (let at = 0; at < this.tagBytes; at++) difference |= (packet[tagAt + at] as number) ^ tag.charCodeAt(at);
    if (difference === 0) this.#applyKeyStream(packet, start, end, index);
    return difference === 0;
  }

  #applyKeyStream(packet: Buffer, start: number, end: number, index: number): void {
    const ssrc = packet.readInt32BE(SSRC_AT[this.#protocol]);
    const ready = ssrc === this.#ssrc && index >= this.#first && index < this.#first + this.#packets;
    if (!ready || end - start > this.#streamBytes) this.#makeKeyStreams(ssrc, index, end - start);
    const streams = this.#streamWords;
    const offset = (index - this.#first) * this.#streamBytes - start;
    const words = new DataView(packet.buffer, packet.byteOffset, end);
    let at = start;
    for (; at + 4 <= end; at += 4) words.setInt32(at, words.getInt32(at) ^ streams.getInt32(offset + at));
    for (; at < end; at++) words.setUint8(at, words.getUint8(at) ^ streams.getUint8(offset + at));
  }

  /** A counter block is the salt, XORed with the SSRC and the 48-bit index, and then the block's number. */
  #makeKeyStreams(ssrc: number, first: number, length: number): void {
    const blocks = Math.ceil(length / BLOCK_BYTES);
    const salt = this.#salt;
    this.#ssrc = ssrc;
    this.#first = first;
    this.#streamBytes = blocks * BLOCK_BYTES;
    this.#packets = this.#protocol === 'rtp' && length <= MAX_DATAGRAM_BYTES / BATCH_PACKETS ? BATCH_PACKETS : 1;
    let at = 0;
    for (let index = first; index < first + this.#packets; index++) {
      for (let block = 0; block < blocks; block++, at += BLOCK_BYTES) {
        counterWords.setInt32(at, salt[0]);
        counterWords.setInt32(at + 4, salt[1] ^ ssrc);
        counterWords.setInt32(at + 8, salt[2] ^ Math.floor(index / SEQUENCE_CYCLE));
        counterWords.setInt32(at + 12, salt[3] ^ ((index % SEQUENCE_CYCLE) << 16) ^ block);
      }
    }
    // The result is copied, because a buffer that lived for several ticks would need a full collection to free it.
    if (this.#streams.length < at) {
      this.#streams = new Uint8Array(at);
      this.#streamWords = new DataView(this.#streams.buffer);
    }
    this.#streams.set(this.#aes.update(counterPrefix(at)));
  }

  /** The tag also covers RTP's rollover counter, or RTCP's flag and index. */
  #hmac(packet: Buffer, end: number, index: number): string {
    const word = this.#protocol === 'rtp' ? Math.floor(index / SEQUENCE_CYCLE) : ENCRYPTED_FLAG + index;
    hashInput.set(this.#innerPad);
    hashInput.set(packet, SHA1.blockBytes);
    const inner = hash('sha1', hashPrefix(hashInput.writeUInt32BE(word, SHA1.blockBytes + end)), 'binary');
    hashInput.set(this.#outerPad);
    for (let at = 0; at < SHA1.digestBytes; at++) hashInput[SHA1.blockBytes + at] = inner.charCodeAt(at);
    return hash('sha1', hashPrefix(SHA1.blockBytes + SHA1.digestBytes), 'binary');
  }
}

class GcmCipher implements PacketCipher {
  readonly tagBytes = 16;
  readonly #protocol: Protocol;
  readonly #algorithm: 'aes-128-gcm' | 'aes-256-gcm';
  readonly #key: KeyObject;
  readonly #salt: Buffer;

  constructor({ key, salt }: SessionKeys, protocol: Protocol) {
    this.#protocol = protocol;
    this.#algorithm = key.length === 32 ? 'aes-256-gcm' : 'aes-128-gcm';
    this.#key = createSecretKey(key);
    this.#salt = salt;
  }

  seal(packet: Buffer, start: number, end: number, tagAt: number, index: number): void {
    this.#writeNonce(packet, index);
    const cipher = createCipheriv(this.#algorithm, this.#key, nonce).setAAD(this.#header(packet, start, index));
    packet.set(cipher.update(packet.subarray(start, end)), start);
    cipher.final();
    packet.set(cipher.getAuthTag(), tagAt);
  }

  open(packet: Buffer, start: number, end: number, tagAt: number, index: number): boolean {
    this.#writeNonce(packet, index);
    const decipher = createDecipheriv(this.#algorithm, this.#key, nonce).setAAD(this.#header(packet, start, index));
    const plain = decipher
      .setAuthTag(packet.subarray(tagAt, tagAt + this.tagBytes))
      .update(packet.subarray(start, end));
    try {
      decipher.final();
    } catch {
      return false;
    }
    packet.set(plain, start);
    return true;
  }

  /** The nonce is the salt, XORed at its end with the packet's SSRC and its 48-bit index. */
  #writeNonce(packet: Buffer, index: number): void {
    const salt = this.#salt;
    nonce.set(salt);
    nonce.writeInt32BE(salt.readInt32BE(2) ^ packet.readInt32BE(SSRC_AT[this.#protocol]), 2);
    nonce.writeInt32BE(salt.readInt32BE(6) ^ Math.floor(index / SEQUENCE_CYCLE), 6);
    nonce.writeUInt16BE(salt.readUInt16BE(10) ^ (index % SEQUENCE_CYCLE), 10);
  }

  #header(packet: Buffer, length: number, index: number): Buffer {
    if (this.#protocol === 'rtp') return packet.subarray(0, length);
    indexWord.writeUInt32BE(ENCRYPTED_FLAG + index);
    return Buffer.concat([packet.subarray(0, length), indexWord]);
  }
}

export function packetCipher(suite: SrtpSuite, keys: SessionKeys, protocol: Protocol): PacketCipher {
  const { aead, tagBytes } = SRTP_SUITES[suite];
  if (aead) return new GcmCipher(keys, protocol);
  // The suite with a 32-bit tag still gives SRTCP 80 bits (RFC 4568, section 6.2.2).
  return new CounterModeCipher(keys, protocol, protocol === 'rtp' ? tagBytes : SRTCP_HMAC_BYTES);
}

/** `master` is the key and salt in base64, as SDP has them. */
export function ciphersFor(suite: SrtpSuite, master: string): Record<Protocol, PacketCipher> {
  const cipher = (protocol: Protocol) =>
    packetCipher(suite, deriveSessionKeys(suite, Buffer.from(master, 'base64'), protocol), protocol);
  return { rtp: cipher('rtp'), rtcp: cipher('rtcp') };
}
