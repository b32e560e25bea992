// The CPU time that the speech-to-speech relay takes to convert a second of a telephone call, and libopus's share of it.
// Run: npx tsx benchmarks/relay-conversion.ts
import { Decoder, Encoder } from '@evan/opus';
import { type AudioFormat, byteLengthOf, convertAudio, type PackedFormat, pcm16, TELEPHONE } from '@trunkline/audio';
import { percentiles } from '@trunkline/simulator';
import { openTranscoder } from '@trunkline/worker/packing';
import { oggPage } from '../packages/worker/src/audio/packing/ogg.ts';
import { speechEncoder } from '../packages/worker/src/audio/packing/opus.ts';
import { recording } from '../test/support/recordings.ts';

const SECONDS = 20;
const ROUNDS = 21;
const FRAME_MS = 20;
const MOSHI_STEP_MS = 80;
const OPUS: PackedFormat = { ...pcm16(24_000), packing: 'ogg-opus' };
const floatsAt = (rate: number): PackedFormat => ({ ...pcm16(rate), packing: 'float32' });

function speech(format: AudioFormat, pieceMs: number): Uint8Array[] {
  const audio = convertAudio(TELEPHONE, format, recording('demo-congrats'));
  const size = byteLengthOf(format, pieceMs);
  return Array.from({ length: (1000 * SECONDS) / pieceMs }, (_, i) => audio.subarray(i * size, (i + 1) * size));
}

function cpuMsPerSecond(pieces: Uint8Array[], convert: (piece: Uint8Array) => unknown): number {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const before = process.cpuUsage();
    for (const piece of pieces) convert(piece);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000 / SECONDS;
  });
  return Number(percentiles(rounds)?.p50.toFixed(2));
}

async function relayed(from: PackedFormat, to: PackedFormat, pieces: Uint8Array[]): Promise<number> {
  const transcoder = await openTranscoder(from, to);
  return cpuMsPerSecond(pieces, (piece) => transcoder.push(piece));
}

const call = speech(TELEPHONE, FRAME_MS);
const toFloats = await openTranscoder(pcm16(24_000), floatsAt(24_000));
const floats = speech(pcm16(24_000), FRAME_MS).map((piece) => toFloats.push(piece));
// The settings of Moshi's own server.
const moshi = new Encoder({ channels: 1, sample_rate: 24_000, application: 'voip' });
const packets = speech(pcm16(24_000), MOSHI_STEP_MS).map((step) => moshi.encode(step));
const pages = packets.map((packet, index) => oggPage(packet, index, 0));
const encoder = speechEncoder(8000);
const decoder = new Decoder({ channels: 1, sample_rate: 8000 });

console.table({
  minicpm: {
    'up ms': await relayed(TELEPHONE, floatsAt(16_000), call),
    'down ms': await relayed(floatsAt(24_000), TELEPHONE, floats),
  },
  moshi: { 'up ms': await relayed(TELEPHONE, OPUS, call), 'down ms': await relayed(OPUS, TELEPHONE, pages) },
  'libopus alone': {
    'up ms': cpuMsPerSecond(speech(pcm16(8000), FRAME_MS), (frame) => encoder.encode(frame)),
    'down ms': cpuMsPerSecond(packets, (packet) => decoder.decode(packet)),
  },
});
