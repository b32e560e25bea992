// Whether skipping the VAD model on the line's noise changes what is taken for speech.
import { decode, encode, pcm16, TELEPHONE } from '@trunkline/audio';
import { defaultModelsDir } from '@trunkline/inference/models';
import { SileroVad, VadStream } from '@trunkline/inference/vad';
import { VoiceActivity } from '../packages/conversation/src/input/voice-activity.ts';
import { atLevel, roomNoise } from '../packages/simulator/src/caller/noise.ts';
import { recording, spokenPrompts } from '../test/support/recordings.ts';

const LEAD_SAMPLES = 3 * 8000;
const clips = spokenPrompts()
  .map(({ name }) => decode(TELEPHONE, recording(name)))
  .filter((samples, index) => samples.length < 4 * 8000 && index % 3 === 0);
const noise = roomNoise(60 * 8000);
const vad = await SileroVad.load(defaultModelsDir());

function scene(clip: Float32Array, index: number, voiceDb: number, noiseDb: number): Float32Array {
  const from = index * 3001;
  const line = atLevel(noise.slice(from, from + LEAD_SAMPLES + clip.length + 8000), noiseDb);
  for (const [at, sample] of atLevel(clip, voiceDb).entries()) line[LEAD_SAMPLES + at] += sample;
  return decode(TELEPHONE, encode(TELEPHONE, line));
}

/** When speech began and ended in each scene, by the product's own rules. */
async function spans(scenes: Float32Array[], everyWindow: boolean) {
  const streams = scenes.map(() => (everyWindow ? new VadStream(8000, 'pcm16') : vad.createStream(8000, 'pcm16')));
  const heard = scenes.map(() => ({ voice: new VoiceActivity(), startMs: undefined }));
  for (const [index, samples] of scenes.entries()) streams[index].write(encode(pcm16(8000), samples));
  await vad.run(streams, (index, probability, level) => {
    const each = heard[index];
    if (each.voice.window(probability, level, 0.5, 0)) each.startMs ??= each.voice.startMs;
  });
  return heard.map(({ startMs, voice }) => startMs && { startMs, endMs: voice.endMs });
}

console.log(
  `| Voice, noise (dBFS) | Heard by the full model, of ${clips.length} | Heard with skipping | Start within 32 ms | Start later than that | End within 32 ms |`,
);
for (const [voiceDb, noiseDb] of [
  [-18, -70],
  [-18, -55],
  [-36, -55],
  [-45, -55],
  [-40, -47],
  [-18, -30],
]) {
  const scenes = clips.map((clip, index) => scene(clip, index, voiceDb, noiseDb));
  const [full, gated] = [await spans(scenes, true), await spans(scenes, false)];
  const both = full.flatMap((span, index) => (span && gated[index] ? [[span, gated[index]]] : []));
  const count = (holds) => both.filter(([a, b]) => holds(b.startMs - a.startMs, b.endMs - a.endMs)).length;
  const cells = [
    `${voiceDb}, ${noiseDb}`,
    full.filter(Boolean).length,
    gated.filter(Boolean).length,
    count((start) => Math.abs(start) <= 32),
    count((start) => start > 32),
    count((_start, end) => Math.abs(end) <= 32),
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
