import { type AudioFormat, bytesPerSample } from './format.ts';
import { LAWS, LINEAR_ZERO } from './g711.ts';

const PCM_ZERO = 32768;

/** Samples run from -1 to 1. A trailing half sample is ignored. */
export function decode(format: AudioFormat, bytes: Uint8Array): Float32Array<ArrayBuffer> {
  const samples = new Float32Array(Math.floor(bytes.length / bytesPerSample(format)));
  decodeInto(format, bytes, samples);
  return samples;
}

/** Writes the samples into `target` from `offset` on, and returns how many there were. */
export function decodeInto(format: AudioFormat, bytes: Uint8Array, target: Float32Array, offset = 0): number {
  const count = Math.floor(bytes.length / bytesPerSample(format));
  if (offset + count > target.length) {
    throw new RangeError(`${count} samples do not fit at ${offset} in a buffer of ${target.length}`);
  }
  if (format.encoding === 'pcm16') decodeLinear(viewOf(bytes), count, target, offset);
  else expand(LAWS[format.encoding].samples, bytes, target, offset);
  return count;
}

// Each inner loop has a function of its own, which V8 compiles for that loop's arrays alone.

function decodeLinear(view: DataView, count: number, target: Float32Array, offset: number): void {
  for (let i = 0; i < count; i++) target[(offset + i) | 0] = view.getInt16(i << 1, true) * (1 / PCM_ZERO);
}

function expand(samples: Float32Array, bytes: Uint8Array, target: Float32Array, offset: number): void {
  const count = bytes.length | 0;
  for (let i = 0; i < count; i++) target[(offset + i) | 0] = samples[bytes[i] as number] as number;
}

function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

/** Samples beyond -1 and 1 are clipped. */
export function encode(format: AudioFormat, samples: Float32Array): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(samples.length * bytesPerSample(format));
  encodeInto(format, samples, bytes);
  return bytes;
}

/** Writes the samples into `bytes`, which must have room for them, after `offset` samples. */
export function encodeInto(format: AudioFormat, samples: Float32Array, bytes: Uint8Array, offset = 0): void {
  if (format.encoding === 'pcm16') encodeLinear(samples, viewOf(bytes), offset);
  else compress(LAWS[format.encoding].codes, samples, bytes, offset);
}

function encodeLinear(samples: Float32Array, view: DataView, offset: number): void {
  const count = samples.length | 0;
  for (let i = 0; i < count; i++)
    view.setInt16((offset + i) << 1, quantize(samples[i] as number, PCM_ZERO) - PCM_ZERO, true);
}

function compress(codes: Uint8Array, samples: Float32Array, bytes: Uint8Array, offset: number): void {
  const [count, zero] = [samples.length | 0, LINEAR_ZERO | 0];
  for (let i = 0; i < count; i++) bytes[(offset + i) | 0] = codes[quantize(samples[i] as number, zero)] as number;
}

/** The nearest level from 0 to twice `zero`, less one. Levels are never negative, so dropping the fraction rounds. */
function quantize(sample: number, zero: number): number {
  const level = sample * zero + (zero + 0.5);
  if (level >= 0 && level < 2 * zero) return level | 0;
  if (Number.isNaN(level)) return zero;
  return level < 0 ? 0 : 2 * zero - 1;
}

/** -40 dBFS: above a codec's noise, and below the softest speech. */
const AUDIBLE_PEAK = 0.01;

export function isAudible(format: AudioFormat, bytes: Uint8Array): boolean {
  return decode(format, bytes).some((sample) => Math.abs(sample) > AUDIBLE_PEAK);
}
