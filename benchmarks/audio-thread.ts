// The CPU that the audio thread takes for a second of the standard call, with the batches of 800 calls.
// Run: npx tsx benchmarks/audio-thread.ts
import { type AudioFormat, byteLengthOf, convertAudio, pcm16, TELEPHONE } from '@trunkline/audio';
import { defaultModelsDir, ensureModels } from '@trunkline/inference/models';
import { AudioThread } from '@trunkline/worker/audio-thread';
import { roomFrames } from '../packages/simulator/src/caller/caller-audio.ts';
import { ChunkWriter, type StreamSpec } from '../packages/worker/src/audio/batch.ts';
import { standardSpeech } from './support/contender.ts';

const CALLS = 800;
const TICK_MS = 20;
const TICKS_A_TURN = 450;
const VOICE = pcm16(24_000);
/** The simulated voice sends a reply of 4.8 s in pieces of 200 ms, one every other tick. */
const REPLY = { fromTick: 170, pieces: 24, pieceMs: 200 };

const speech = standardSpeech().frames;
const turn = Buffer.concat([...speech, ...roomFrames(TICKS_A_TURN - speech.length)].map(({ audio }) => audio));
const replyPiece = convertAudio(TELEPHONE, VOICE, turn.subarray(0, byteLengthOf(TELEPHONE, REPLY.pieceMs)));
const frames = (tick: number, count: number) => turn.subarray(160 * tick, 160 * (tick + count));

interface Job {
  readonly spec: { type: 'vad'; from: AudioFormat } | { type: 'convert'; from: AudioFormat; to: AudioFormat };
  /** What the call sends at this tick of its turn. */
  audioAt(tick: number): Uint8Array | false;
}

const JOBS: Record<string, Job> = {
  VAD: { spec: { type: 'vad', from: TELEPHONE }, audioAt: (tick) => frames(tick, 1) },
  'To a 16 kHz STT': {
    spec: { type: 'convert', from: TELEPHONE, to: pcm16(16_000) },
    // Audio goes to STT in pieces of 80 ms, or 320 ms while the caller is silent.
    audioAt: (tick) => (tick < 160 ? tick % 4 === 0 && frames(tick, 4) : tick % 16 === 0 && frames(tick, 16)),
  },
  'From a 24 kHz voice': {
    spec: { type: 'convert', from: VOICE, to: TELEPHONE },
    audioAt: (tick) =>
      tick >= REPLY.fromTick && tick < REPLY.fromTick + 2 * REPLY.pieces && tick % 2 === 0 && replyPiece,
  },
};

/** The first turn warms the code up and settles the noise gate, and the second is timed. */
async function msPerCallSecond(thread: AudioThread, { spec, audioAt }: Job): Promise<number> {
  const open = Array.from({ length: CALLS }, (_, id): StreamSpec => ({ ...spec, id }));
  const positions = new Array<number>(CALLS).fill(0);
  const writer = new ChunkWriter();
  await thread.process({ restart: true, open, chunks: writer.copy(), finish: [], close: [] });
  let totalMs = 0;
  for (let tick = 0; tick < 2 * TICKS_A_TURN; tick++) {
    writer.clear();
    for (const [id, position] of positions.entries()) {
      // Calls begin at different ticks, so that their VAD windows do not all fall due together.
      const audio = tick >= id % 8 && audioAt((tick + 37 * id) % TICKS_A_TURN);
      if (!audio) continue;
      writer.write(id, audio, position);
      positions[id] = position + audio.length;
    }
    const chunks = writer.copy();
    const startedAt = performance.now();
    await thread.process({ restart: false, open: [], chunks, finish: [], close: [] });
    if (tick >= TICKS_A_TURN) totalMs += performance.now() - startedAt;
  }
  return totalMs / CALLS / ((TICKS_A_TURN * TICK_MS) / 1000);
}

await ensureModels(['silero-vad'], { dir: defaultModelsDir() });
const thread = await AudioThread.load(defaultModelsDir());
const rows = [];
for (const [job, settings] of Object.entries(JOBS))
  rows.push({ job, 'ms a call-second': Number((await msPerCallSecond(thread, settings)).toFixed(3)) });
console.table(rows);
