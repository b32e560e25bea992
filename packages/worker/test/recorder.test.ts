import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { byteLengthOf, Converter, encode, pcm16, TELEPHONE } from '@trunkline/audio';
import { until } from '../../../test/support/until.ts';
import { AudioInput } from '../../conversation/src/input/audio-input.ts';
import { Recorder } from '../src/recording/recorder.ts';

const folder = mkdtempSync(join(tmpdir(), 'trunkline-recorder-'));
afterAll(() => rmSync(folder, { recursive: true }));

const audioWork = {
  convert(from, to, onAudio) {
    const converter = new Converter(from, to);
    return { write: (audio) => onAudio(converter.push(audio)), finish: (done) => done(onAudio(converter.flush())) };
  },
};
const sound = (ms, format = TELEPHONE) => encode(format, new Float32Array((ms * format.sampleRate) / 1000).fill(0.5));
const quiet = new Uint8Array(byteLengthOf(TELEPHONE, 20)).fill(0xff);

/** Calls `step` every 20 ms. */
async function record(
  name,
  { fromMs = 0, toMs, line = { input: TELEPHONE, output: TELEPHONE }, mutedSpans = (_now) => [] },
  step,
) {
  let now = fromMs;
  const recorder = new Recorder(join(folder, name), line, audioWork, {
    nowMs: () => now,
    mutedSpans: () => mutedSpans(now),
    hasSpace: () => true,
    skipped: (ms) => expect(ms).toBe(0),
    failed: (error) => expect(error).toBeUndefined(),
  });
  for (; now < toMs; now += 20) {
    await step(recorder, now);
    recorder.tick();
  }
  await recorder.close();
}

/** The file's length, and when each channel is loud, to the nearest 20 ms. */
function read(name) {
  const file = readFileSync(join(folder, name));
  const bytesPerStep = file.readUInt32LE(28) / 50;
  expect([file.readUInt16LE(22), file.readUInt32LE(40)]).toEqual([2, file.length - 44]);
  const steps = Math.round((file.length - 44) / bytesPerStep);
  const spans = (channel) => {
    const loud = (step) =>
      step >= 0 && step < steps && file.readInt16LE(44 + (step + 0.5) * bytesPerStep + 2 * channel) > 8000;
    return Array.from({ length: steps + 1 }, (_, step) => (loud(step) === loud(step - 1) ? [] : step * 20)).flat();
  };
  return { lengthMs: steps * 20, caller: spans(0), agent: spans(1) };
}

test('each side lies where it was heard, and audio that was cleared is left out', async () => {
  await record('talk', { toMs: 10_000 }, (recorder, now) => {
    recorder.heard(now >= 1000 && now < 2000 ? sound(20) : quiet);
    if (now === 3000 || now === 3100 || now === 8000) recorder.played(sound(300));
    if (now === 8100) recorder.cleared();
  });
  expect(read('talk')).toEqual({ lengthMs: 10_000, caller: [1000, 2000], agent: [3000, 3600, 8000, 8100] });
});

test('audio that stalls for a second and then bursts keeps its place', async () => {
  await record('burst', { toMs: 8000 }, (recorder, now) => {
    if (now === 4000) for (let frame = 0; frame < 50; frame++) recorder.heard(sound(20));
    if (now < 3000 || now >= 4000) recorder.heard(quiet);
  });
  expect(read('burst')).toMatchObject({ lengthMs: 8000, caller: [3000, 4000] });
});

test('a line that sends nothing for a while stays in time', async () => {
  await record('hold', { toMs: 30_000 }, (recorder, now) => {
    if (now < 1000 || now >= 20_000) recorder.heard(now >= 25_000 && now < 26_000 ? sound(20) : quiet);
  });
  expect(read('hold')).toMatchObject({ lengthMs: 30_000, caller: [25_000, 26_000] });
});

test('secret digits are silence', async () => {
  await record('secret', { toMs: 3000 }, (recorder, now) => {
    const host = {
      line: { input: TELEPHONE },
      audio: audioWork,
      inputTap: { write: (audio) => recorder.heard(audio) },
    };
    new AudioInput(host, undefined).hear(sound(20), now < 1000 || now >= 2000 ? 'listen' : 'secret');
  });
  expect(read('secret').caller).toEqual([0, 1000, 2000, 3000]);
});

test('the next worker goes on in the same file, at any rates', async () => {
  const line = { input: pcm16(16_000), output: pcm16(24_000) };
  const talk = (recorder, now) => {
    recorder.heard(sound(20, line.input));
    if (now % 5000 === 1000) recorder.played(sound(200, line.output));
  };
  await record('moved', { toMs: 4000, line }, talk);
  await record('moved', { fromMs: 5000, toMs: 9000, line }, talk);
  expect(read('moved')).toEqual({ lengthMs: 9000, caller: [0, 4000, 5000, 9000], agent: [1000, 1200, 6000, 6200] });
});

test('undecided audio reaches no file until it is decided, while the audio after it does', async () => {
  const undecided = { speaker: 'caller', from: 2500, to: 3500, decided: false };
  const readBack = { speaker: 'agent', from: 8500, to: 9000, decided: true };
  const neverDecided = { speaker: 'caller', from: 15_000, to: 16_000, decided: false };
  const mutedSpans = (now) => [...(now < 12_000 ? [undecided] : []), readBack, neverDecided];
  await record('muted', { toMs: 17_000, mutedSpans }, async (recorder, now) => {
    recorder.heard(sound(20));
    if (now === 8000) recorder.played(sound(2000));
    if (now !== 8000) return;
    await until(() => read('muted').lengthMs === 6000);
    expect(read('muted').caller).toEqual([0, 2000, 4000, 6000]);
  });
  expect(read('muted')).toEqual({
    lengthMs: 17_000,
    caller: [0, 8500, 9000, 15_000, 16_000, 17_000],
    agent: [8000, 8500, 9000, 10_000],
  });
});
