/** G.711 μ-law or A-law, or signed 16-bit little-endian PCM. All audio is mono. */
export type Encoding = 'mulaw' | 'alaw' | 'pcm16';

export interface AudioFormat {
  readonly encoding: Encoding;
  readonly sampleRate: number;
}

/** With `packing`, PCM16 travels as little-endian floats, or as an Ogg stream of Opus. */
export interface PackedFormat extends AudioFormat {
  readonly packing?: 'float32' | 'ogg-opus';
}

export const TELEPHONE: AudioFormat = { encoding: 'mulaw', sampleRate: 8000 };

export const MIN_SAMPLE_RATE = 1000;
export const MAX_SAMPLE_RATE = 384_000;

export function isSampleRate(rate: number): boolean {
  return Number.isInteger(rate) && rate >= MIN_SAMPLE_RATE && rate <= MAX_SAMPLE_RATE;
}

export function pcm16(sampleRate: number): AudioFormat {
  return { encoding: 'pcm16', sampleRate };
}

export function sameFormat(a: AudioFormat, b: AudioFormat): boolean {
  return a.encoding === b.encoding && a.sampleRate === b.sampleRate;
}

export function bytesPerSample({ encoding }: AudioFormat): number {
  return encoding === 'pcm16' ? 2 : 1;
}

export function durationMs(format: AudioFormat, byteLength: number): number {
  return (byteLength * 1000) / (bytesPerSample(format) * format.sampleRate);
}

/** Always a whole number of samples. */
export function byteLengthOf(format: AudioFormat, ms: number): number {
  return Math.round((ms * format.sampleRate) / 1000) * bytesPerSample(format);
}

const SILENT_BYTE: Record<Encoding, number> = { mulaw: 0xff, alaw: 0xd5, pcm16: 0 };

export function silence(format: AudioFormat, ms: number): Uint8Array {
  return new Uint8Array(byteLengthOf(format, ms)).fill(SILENT_BYTE[format.encoding]);
}
