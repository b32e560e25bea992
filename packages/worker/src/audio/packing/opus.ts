// Mono Opus in Ogg, as RFC 7845 has it.
import { Decoder, Encoder } from '@evan/opus';
import { byteLengthOf, encodeInto, pcm16 } from '@trunkline/audio';
import { OggReader, oggPage } from './ogg.ts';

type OpusRate = 8000 | 12000 | 16000 | 24000 | 48000;

const FRAME_MS = 20;
const GRANULES_PER_FRAME = 48 * FRAME_MS;
/** The encoder's look-ahead in its low-delay mode: 2.5 ms at 48 kHz. */
const PRE_SKIP = 120;
/**
 * At the lowest complexity, CPU time grows with the bit rate. A speech model understands this rate as well as it
 * understands the uncompressed line.
 */
const BITS_PER_SAMPLE = 2.5;
const MAX_BITRATE = 64_000;
const HEADER_PACKETS = 2;

function headerPages(sampleRate: number): Buffer[] {
  const head = Buffer.alloc(19);
  head.write('OpusHead\x01\x01');
  head.writeUInt16LE(PRE_SKIP, 10);
  head.writeUInt32LE(sampleRate, 12);
  const tags = Buffer.alloc(16);
  tags.write('OpusTags');
  return [oggPage(head, 0, 0), oggPage(tags, 1, 0)];
}

export function speechEncoder(sampleRate: number): Encoder {
  const encoder = new Encoder({ channels: 1, sample_rate: sampleRate as OpusRate, application: 'restricted_lowdelay' });
  encoder.bitrate = Math.min(MAX_BITRATE, BITS_PER_SAMPLE * sampleRate);
  encoder.complexity = 0;
  return encoder;
}

export function opusPacker(sampleRate: number): (samples: Float32Array) => Uint8Array {
  const encoder = speechEncoder(sampleRate);
  const format = pcm16(sampleRate);
  const pcm = new Uint8Array(byteLengthOf(format, FRAME_MS));
  const frameSamples = (sampleRate * FRAME_MS) / 1000;
  const pages = headerPages(sampleRate);
  let filled = 0;
  let frames = 0;
  return (samples) => {
    for (let at = 0; at < samples.length; ) {
      const piece = samples.subarray(at, at + frameSamples - filled);
      encodeInto(format, piece, pcm, filled);
      at += piece.length;
      filled += piece.length;
      if (filled < frameSamples) break;
      pages.push(oggPage(encoder.encode(pcm), HEADER_PACKETS + frames, ++frames * GRANULES_PER_FRAME));
      filled = 0;
    }
    return pages.length === 1 ? (pages.pop() as Buffer) : Buffer.concat(pages.splice(0));
  };
}

export function opusUnpacker(sampleRate: number): (ogg: Uint8Array) => Uint8Array {
  const decoder = new Decoder({ channels: 1, sample_rate: sampleRate as OpusRate });
  const reader = new OggReader();
  let packets = 0;
  const decode = (packet: Buffer) => {
    if (++packets <= HEADER_PACKETS || packet.length === 0) return [];
    try {
      return new Uint8Array(decoder.decode(packet));
    } catch {
      // A damaged packet costs its own 20 ms, and not the whole stream.
      return [];
    }
  };
  return (ogg) => Buffer.concat(reader.push(ogg).flatMap(decode));
}
