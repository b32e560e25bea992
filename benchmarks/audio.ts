// How long Converter takes for a second of audio, fed in the 20 ms chunks of a live call.
// Run: npx tsx benchmarks/audio.ts
import { type AudioFormat, byteLengthOf, Converter, encode, pcm16, TELEPHONE } from '@trunkline/audio';

const CHUNK_MS = 20;
const SECONDS_PER_ROUND = 20;
const ROUNDS = 15;

const CONVERSIONS: [AudioFormat, AudioFormat][] = [
  [TELEPHONE, pcm16(16_000)],
  [pcm16(24_000), TELEPHONE],
  [TELEPHONE, pcm16(24_000)],
  [pcm16(16_000), TELEPHONE],
  [pcm16(22_050), TELEPHONE],
  [pcm16(16_000), pcm16(24_000)],
  [pcm16(22_050), pcm16(24_000)],
  [pcm16(48_000), pcm16(16_000)],
  [pcm16(44_100), pcm16(16_000)],
  [TELEPHONE, pcm16(8000)],
];

function oneSecondOfNoise(format: AudioFormat): Uint8Array[] {
  const audio = encode(
    format,
    new Float32Array(format.sampleRate).map(() => Math.random() - 0.5),
  );
  const size = byteLengthOf(format, CHUNK_MS);
  return Array.from({ length: 1000 / CHUNK_MS }, (_, i) => audio.subarray(i * size, (i + 1) * size));
}

function medianMsPerSecond(from: AudioFormat, to: AudioFormat): number {
  const chunks = oneSecondOfNoise(from);
  const converter = new Converter(from, to);
  const rounds = Array.from({ length: ROUNDS }, () => {
    const startedAt = performance.now();
    for (let second = 0; second < SECONDS_PER_ROUND; second++) for (const chunk of chunks) converter.push(chunk);
    return (performance.now() - startedAt) / SECONDS_PER_ROUND;
  });
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1] ?? Number.NaN;
}

// A worker runs many conversions through the same code, so V8 sees them all before any is timed.
for (const [from, to] of CONVERSIONS) medianMsPerSecond(from, to);

const name = ({ encoding, sampleRate }: AudioFormat) => `${encoding} ${sampleRate / 1000} kHz`;
console.table(
  CONVERSIONS.map(([from, to]) => ({
    from: name(from),
    to: name(to),
    'ms per second of audio': Number(medianMsPerSecond(from, to).toFixed(2)),
  })),
);
