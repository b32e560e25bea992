import { ByteQueue, Converter, decode, encode, type PackedFormat } from '@trunkline/audio';

type Step = (bytes: Uint8Array) => Uint8Array;

export type Transcoder = Pick<Converter, 'push' | 'flush'>;

let library: Promise<typeof import('./opus.ts')> | undefined;

/** libopus loads only in a process that uses it. */
function opus() {
  library ??= import('./opus.ts');
  return library;
}

async function packer(format: PackedFormat): Promise<Step> {
  if (format.packing === 'ogg-opus') return (await opus()).opusPacker(format.sampleRate);
  return format.packing ? (pcm) => new Uint8Array(decode(format, pcm).buffer) : (bytes) => bytes;
}

async function unpacker(format: PackedFormat): Promise<Step> {
  if (format.packing === 'ogg-opus') return (await opus()).opusUnpacker(format.sampleRate);
  if (!format.packing) return (bytes) => bytes;
  const waiting = new ByteQueue();
  return (bytes) => {
    waiting.push(new Uint8Array(bytes));
    const aligned = new Uint8Array(waiting.take(waiting.length - (waiting.length % Float32Array.BYTES_PER_ELEMENT)));
    return encode(format, new Float32Array(aligned.buffer));
  };
}

/** A `Converter` whose ends may be packed. Chunks may be cut anywhere. */
export async function openTranscoder(from: PackedFormat, to: PackedFormat): Promise<Transcoder> {
  const converter = new Converter(from, to);
  const [unpack, pack] = await Promise.all([unpacker(from), packer(to)]);
  return { push: (bytes) => pack(converter.push(unpack(bytes))), flush: () => pack(converter.flush()) };
}
