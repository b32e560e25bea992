// Mono Opus in Ogg, as RFC 7845 has it.
import { Decoder, Encoder } from '@evan/opus';
import { ByteQueue, byteLengthOf, pcm16 } from '@trunkline/audio';
import { OggReader, oggPage } from './ogg.ts';

type OpusRate = 8000 | 12000 | 16000 | 24000 | 48000;

const FRAME_MS = 20;
const GRANULES_PER_FRAME = 48 * FRAME_MS;
/** The encoder's look-ahead in its low-delay mode: 2.5 ms at 48 kHz. */
const PRE_SKIP = 120;
/** The link is to a model, so bits are cheap: a high rate at the lowest effort costs the least CPU for clean speech. */
const MAX_BITRATE = 64_000;
const BITS_PER_SAMPLE = 6;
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

export function opusPacker(sampleRate: number): (pcm: Uint8Array) => Uint8Array {
  const encoder = speechEncoder(sampleRate);
  const frameBytes = byteLengthOf(pcm16(sampleRate), FRAME_MS);
  const waiting = new ByteQueue();
  const pages = headerPages(sampleRate);
  let frames = 0;
  return (pcm) => {
    waiting.push(pcm);
    for (; waiting.length >= frameBytes; frames++) {
      const packet = encoder.encode(waiting.take(frameBytes));
      pages.push(oggPage(packet, HEADER_PACKETS + frames, (frames + 1) * GRANULES_PER_FRAME));
    }
    return Buffer.concat(pages.splice(0));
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
      // A damaged packet costs its own 20 ms, and not the batch that other calls' audio is in.
      return [];
    }
  };
  return (ogg) => Buffer.concat(reader.push(ogg).flatMap(decode));
}
