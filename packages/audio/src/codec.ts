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
  if (format.encoding === 'pcm16') {
    for (let i = 0; i < count; i++) {
      const unsigned = (bytes[2 * i] as number) | ((bytes[2 * i + 1] as number) << 8);
      target[offset + i] = ((unsigned << 16) >> 16) / PCM_ZERO;
    }
  } else {
    const { samples } = LAWS[format.encoding];
    for (let i = 0; i < count; i++) target[offset + i] = samples[bytes[i] as number] as number;
  }
  return count;
}

/** Samples beyond -1 and 1 are clipped. */
export function encode(format: AudioFormat, samples: Float32Array): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(samples.length * bytesPerSample(format));
  encodeInto(format, samples, bytes);
  return bytes;
}

/** Writes the samples into `bytes`, which must have room for them, after `offset` samples. */
export function encodeInto(format: AudioFormat, samples: Float32Array, bytes: Uint8Array, offset = 0): void {
  if (format.encoding === 'pcm16') {
    for (let i = 0; i < samples.length; i++) {
      const value = quantize(samples[i] as number, PCM_ZERO);
      bytes[2 * (offset + i)] = value;
      bytes[2 * (offset + i) + 1] = value >> 8;
    }
  } else {
    const { codes } = LAWS[format.encoding];
    for (let i = 0; i < samples.length; i++) {
      bytes[offset + i] = codes[quantize(samples[i] as number, LINEAR_ZERO) + LINEAR_ZERO] as number;
    }
  }
}

/** The nearest integer from -fullScale to fullScale - 1. NaN gives 0. */
function quantize(sample: number, fullScale: number): number {
  const scaled = sample * fullScale;
  if (scaled >= fullScale - 1) return fullScale - 1;
  if (scaled <= -fullScale) return -fullScale;
  return Math.floor(scaled + 0.5) | 0;
}

/** -40 dBFS: above a codec's noise, and below the softest speech. */
const AUDIBLE_PEAK = 0.01;

export function isAudible(format: AudioFormat, bytes: Uint8Array): boolean {
  return decode(format, bytes).some((sample) => Math.abs(sample) > AUDIBLE_PEAK);
}
