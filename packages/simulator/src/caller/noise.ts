/** White noise from -1 to 1, the same in every run. */
export function whiteNoise(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state / 2 ** 31;
  };
}

export function rms(samples: Float32Array): number {
  return Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
}

export function atLevel(samples: Float32Array, dbfs: number): Float32Array {
  const gain = 10 ** (dbfs / 20) / rms(samples);
  return samples.map((sample) => sample * gain);
}

const ROOM_DBFS = -55;

/** A quiet room, which is never digital silence: noise that falls off toward the treble. */
export function roomNoise(sampleCount: number): Float32Array {
  const next = whiteNoise(1);
  let level = 0;
  const samples = Float32Array.from({ length: sampleCount }, () => {
    level = 0.7 * level + next();
    return level;
  });
  return atLevel(samples, ROOM_DBFS);
}
