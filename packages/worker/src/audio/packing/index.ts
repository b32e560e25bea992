import { Converter, decode, encode, type PackedFormat, pcm16, Resampler } from '@trunkline/audio';

export type Transcoder = Pick<Converter, 'push' | 'flush'>;

let library: Promise<typeof import('./opus.ts')> | undefined;

/** Loads libopus on first use, so that a process which needs no Opus does not pay for it. */
export function opus() {
  library ??= import('./opus.ts');
  return library;
}

function floatReader(): (bytes: Uint8Array) => Float32Array {
  let rest = new Uint8Array(0);
  return (bytes) => {
    // The bytes are copied because floats must be aligned, and a chunk need not be.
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
  return (await opus()).opusPacker(format.sampleRate);
}

const OPUS_RATES = [8000, 12_000, 16_000, 24_000, 48_000];

/**
 * An Opus stream has no rate of its own: the codec takes and gives any of its rates, which saves resampling. With any
 * other rate, the native library crashes the whole process.
 */
function atRateOf(other: PackedFormat, format: PackedFormat): PackedFormat {
  if (format.packing !== 'ogg-opus') return format;
  const sampleRate = [other.sampleRate, format.sampleRate].find((rate) => OPUS_RATES.includes(rate));
  return { ...format, sampleRate: sampleRate ?? 48_000 };
}

/** A `Converter` whose ends may be packed. Chunks may be cut anywhere. */
export async function openTranscoder(from: PackedFormat, to: PackedFormat): Promise<Transcoder> {
  if (!from.packing && !to.packing) return new Converter(from, to);
  const source = atRateOf(to, from);
  const target = atRateOf(source, to);
  const [read, write] = await Promise.all([reader(source), writer(target)]);
  const resampler =
    source.sampleRate === target.sampleRate ? undefined : new Resampler(source.sampleRate, target.sampleRate);
  return {
    push: (bytes) => write(resampler ? resampler.push(read(bytes)) : read(bytes)),
    flush: () => write(resampler?.flush() ?? new Float32Array(0)),
  };
}
