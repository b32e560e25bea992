export function tones(frequencies: number[], sampleRate: number, seconds = 0.25): Float32Array {
  const level = 0.8 / frequencies.length;
  return new Float32Array(Math.round(sampleRate * seconds)).map((_, i) =>
    frequencies.reduce((sum, hz) => sum + level * Math.sin((2 * Math.PI * hz * i) / sampleRate), 0),
  );
}

export function rms(samples: Float32Array): number {
  return Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
}

/** How far `actual` is from `expected`, in dB of `level`, away from the abrupt start and end. */
export function errorDb(actual: Float32Array, expected: Float32Array, level = rms(expected)): number {
  const edge = Math.floor(actual.length / 8);
  const difference = actual.map((sample, i) => sample - (expected[i] ?? 0)).subarray(edge, -edge);
  return 20 * Math.log10(rms(difference) / level);
}

/** Cuts `whole` into pieces whose sizes cycle through `sizes`. */
export function cut(whole, sizes: number[]) {
  const pieces = [];
  for (let at = 0, i = 0; at < whole.length; i++) {
    const size = sizes[i % sizes.length];
    pieces.push(whole.subarray(at, at + size));
    at += size;
  }
  return pieces;
}

export const joined = (pieces) => pieces.flatMap((piece) => [...piece]);
