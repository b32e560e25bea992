import { Converter, decode, encode, type PackedFormat, pcm16, Resampler } from '@trunkline/audio';

export type Transcoder = Pick<Converter, 'push' | 'flush'>;

let library: Promise<typeof import('./opus.ts')> | undefined;

/** libopus loads only in a process that uses it. */
function opus() {
  library ??= import('./opus.ts');
  return library;
}

function floatReader(): (bytes: Uint8Array) => Float32Array {
  let rest = new Uint8Array(0);
  return (bytes) => {
    // A copy, since floats must be aligned and a chunk need not be.
    const joined = new Uint8Array(rest.length + bytes.length);
    joined.set(rest);
    joined.set(bytes, rest.length);
    const samples = new Float32Array(joined.buffer, 0, Math.floor(joined.length / Float32Array.BYTES_PER_ELEMENT));
    rest = joined.subarray(samples.byteLength);
    return samples;
  };
}

async function reader(format: PackedFormat): Promise<(bytes: Uint8Array) => Float32Array> {
  if (format.packing === 'float32') return floatReader();
  if (format.packing === 'ogg-opus') {
    const unpack = (await opus()).opusUnpacker(format.sampleRate);
    return (bytes) => decode(pcm16(format.sampleRate), unpack(bytes));
  }
  const whole = new Converter(format, format);
  return (bytes) => decode(format, whole.push(bytes));
}

async function writer(format: PackedFormat): Promise<(samples: Float32Array) => Uint8Array> {
  if (format.packing === 'float32')
    return ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength);
  if (!format.packing) return (samples) => encode(format, samples);
  const pack = (await opus()).opusPacker(format.sampleRate);
  return (samples) => pack(encode(pcm16(format.sampleRate), samples));
}

/** A `Converter` whose ends may be packed. Chunks may be cut anywhere. */
export async function openTranscoder(from: PackedFormat, to: PackedFormat): Promise<Transcoder> {
  if (!from.packing && !to.packing) return new Converter(from, to);
  const [read, write] = await Promise.all([reader(from), writer(to)]);
  const resampler = from.sampleRate === to.sampleRate ? undefined : new Resampler(from.sampleRate, to.sampleRate);
  return {
    push: (bytes) => write(resampler ? resampler.push(read(bytes)) : read(bytes)),
    flush: () => write(resampler?.flush() ?? new Float32Array(0)),
  };
}
