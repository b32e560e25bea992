// The pool with its real thread and the real VAD model.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { byteLengthOf, convertAudio, decode, encode, pcm16, silence, TELEPHONE } from '@trunkline/audio';
import { defaultModelsDir } from '@trunkline/inference/models';
import fc from 'fast-check';
import { AudioPool } from '../packages/worker/src/audio/pool.ts';
import { CLI } from './support/cluster.ts';

const WIDE = pcm16(16_000);
const WINDOW_MS = 32;
/** The wrapper below spoils a stream at this rate, after the pool has checked it. */
const BREAKING_RATE = 12_345;

const tone = (format, ms) =>
  encode(
    format,
    Float32Array.from({ length: (ms * format.sampleRate) / 1000 }, (_, i) => 0.25 * Math.sin(i / 5)),
  );

/** The built thread, behind a wrapper that takes one fault for each batch from a file. */
const faultyThread = (faultsFile) => `
  import { readFileSync, writeFileSync } from 'node:fs';
  import run from ${JSON.stringify(pathToFileURL(join(dirname(CLI), 'audio-thread.js')))};
  export default async (batch) => {
    const [fault, ...rest] = JSON.parse(readFileSync(${JSON.stringify(faultsFile)}));
    writeFileSync(${JSON.stringify(faultsFile)}, JSON.stringify(rest));
    if (fault === 'exit') process.exit(1);
    if (fault === 'throw') throw new Error('Out of memory');
    if (fault === 'exit afterwards') setTimeout(() => process.exit(1), 0);
    for (const { from } of batch.open) if (from.sampleRate === ${BREAKING_RATE}) from.sampleRate = 0;
    return run(batch);
  };`;

let folder;
let pool;
const injectFaults = (...faults) => writeFileSync(join(folder, 'faults.json'), JSON.stringify(faults));

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'audio-pool-'));
  writeFileSync(join(folder, 'thread.mjs'), faultyThread(join(folder, 'faults.json')));
  injectFaults();
  pool = new AudioPool(join(folder, 'thread.mjs'), defaultModelsDir(), { error() {} });
  await pool.ready();
});

afterAll(async () => {
  await pool.close();
  rmSync(folder, { recursive: true });
});

/** Resolves once all that was written so far has been through the thread. */
function drained() {
  return new Promise((done) => pool.convert(TELEPHONE, WIDE, () => {}).finish(done));
}

function detector(format = TELEPHONE) {
  const [levels, errors] = [[], []];
  const sink = pool.detectVoice(
    format,
    (_, level) => levels.push(level),
    ({ message }) => errors.push(message),
  );
  return { write: (audio) => sink.write(audio), close: () => sink.close(), levels, errors };
}

function conversion(from, to) {
  const [pieces, errors] = [[], []];
  const stream = pool.convert(
    from,
    to,
    (audio) => pieces.push(audio),
    false,
    ({ message }) => errors.push(message),
  );
  const finish = async () => {
    await new Promise((done) => stream.finish(done));
    return Buffer.concat(pieces);
  };
  return { write: (audio) => stream.write(audio), finish, errors };
}

/** The thread adds in single precision, so a sample may round to the next step: of 16 bits, or of G.711's scale. */
function expectConverted(actual, from, to, audio) {
  const [samples, expected] = [actual, convertAudio(from, to, audio)].map((bytes) => decode(to, bytes));
  expect(samples).toHaveLength(expected.length);
  const step = (sample) => (to.encoding === 'pcm16' ? 2 ** -15 : 2 ** -11 + Math.abs(sample) / 16);
  expect(expected.filter((sample, i) => Math.abs(sample - samples[i]) > step(sample))).toHaveLength(0);
}

test('streams that share batches are each converted as if alone, however they are cut', async () => {
  const format = fc.record({
    encoding: fc.constantFrom('pcm16', 'mulaw', 'alaw'),
    sampleRate: fc.constantFrom(8000, 16_000, 24_000, 48_000),
  });
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 20_000 })));
  const streams = fc
    .sample(fc.tuple(format, format, sizes), { seed: 1, numRuns: 60 })
    .map(([from, to, cuts], index) => {
      const audio = tone(from, 100 + 10 * index);
      return { from, to, cuts, audio, written: 0, stream: conversion(from, to) };
    });
  for (let round = 0; round < 5; round++) {
    for (const each of streams) {
      const piece = each.audio.subarray(each.written, round < 4 ? each.written + (each.cuts[round] ?? 0) : undefined);
      each.stream.write(piece);
      each.written += piece.length;
    }
    if (round % 2 === 1) await drained();
  }
  for (const { from, to, audio, stream } of streams) expectConverted(await stream.finish(), from, to, audio);
});

test.each([
  ['a rate in quotes', { encoding: 'pcm16', sampleRate: '16000' }, undefined, "sampleRate: '16000'"],
  ['an unknown encoding', { encoding: 'flac', sampleRate: 16_000 }, undefined, "encoding: 'flac'"],
  ['a rate that is no number', pcm16(Number.NaN), undefined, 'NaN'],
  ['an unknown packing', { ...WIDE, packing: 'mp3' }, undefined, 'not mp3'],
  ['a fault inside the thread', pcm16(BREAKING_RATE), undefined, 'Cannot resample'],
  ['audio that is not bytes', WIDE, new ArrayBuffer(320), 'Uint8Array'],
])('a stream with %s fails alone, and its owner is told', async (_, format, audio, cause) => {
  const speech = tone(TELEPHONE, 10 * WINDOW_MS);
  const [before, bad] = [detector(), conversion(format, pcm16(44_100))];
  // A field that cannot cross to the thread is no fault.
  const after = conversion(TELEPHONE, { ...WIDE, describe() {} });
  before.write(speech);
  bad.write(audio ?? tone(WIDE, 20));
  after.write(speech);
  expectConverted(await after.finish(), TELEPHONE, WIDE, speech);
  expect(await bad.finish()).toHaveLength(0);
  expect(bad.errors).toEqual([expect.stringContaining(cause)]);
  expect(before.levels).toHaveLength(10);
  before.close();
});

test('Opus is converted at a rate that the codec lacks', async () => {
  const opus = { ...pcm16(22_050), packing: 'ogg-opus' };
  const [packing, unpacking] = [conversion(pcm16(44_100), opus), conversion(opus, pcm16(44_100))];
  packing.write(tone(pcm16(44_100), 200));
  unpacking.write(await packing.finish());
  expect(await unpacking.finish()).toHaveLength(byteLengthOf(pcm16(44_100), 200));
});

test.each(['throw', 'exit', 'exit afterwards'])('no audio is lost to one fault of the thread: %s', async (fault) => {
  const [voice, stream] = [detector(), conversion(WIDE, pcm16(8000))];
  const [line, wide] = [tone(TELEPHONE, 20 * WINDOW_MS), tone(WIDE, 1000)];
  // The fault comes in the middle of a window and of a sample.
  voice.write(line.subarray(0, 1000));
  stream.write(wide.subarray(0, 16_001));
  await drained();
  injectFaults(fault);
  await drained();
  await drained();
  voice.write(line.subarray(1000));
  stream.write(wide.subarray(16_001));
  const samples = decode(pcm16(8000), await stream.finish());
  expect([stream.errors, voice.errors]).toEqual([[], []]);
  // A new filter starts without the 4.5 ms that the old one held.
  expect(samples.length).toBeGreaterThan(7950);
  expect(Math.max(...samples.subarray(-3000, -100))).toBeCloseTo(0.25, 2);
  expect(voice.levels).toHaveLength(20);
  expect(Math.min(...voice.levels)).toBeGreaterThan(0.03);
  voice.close();
});

describe.each([TELEPHONE, WIDE, pcm16(44_100)])('a VAD keeps its place in $sampleRate Hz audio', (format) => {
  /** Writes silence up to the start of a window, then a tone, and checks that the tone is heard in that window. */
  async function expectToneInPlace(voice, writtenBytes) {
    const window = Math.ceil(writtenBytes / byteLengthOf(format, WINDOW_MS)) + 10;
    voice.write(silence(format, 1000).subarray(0, byteLengthOf(format, window * WINDOW_MS) - writtenBytes));
    voice.write(tone(format, 100));
    await drained();
    expect(voice.levels.findIndex((level) => level > 0.05)).toBe(window);
    expect(voice.levels[window]).toBeGreaterThan(0.17);
    expect(voice.errors).toEqual([]);
    voice.close();
  }

  test('after a lost batch, of which a conversion is told', async () => {
    const [voice, lost, idle] = [detector(format), conversion(WIDE, TELEPHONE), conversion(WIDE, TELEPHONE)];
    const quiet = silence(format, 1010);
    injectFaults('throw', 'throw');
    voice.write(quiet);
    lost.write(tone(WIDE, 20));
    await drained();
    expect(lost.errors).toEqual([expect.stringContaining('Out of memory')]);
    await expectToneInPlace(voice, quiet.length);
    idle.write(tone(WIDE, 20));
    expect([(await idle.finish()).length, idle.errors]).toEqual([160, []]);
  });

  test('after a stall in which its audio was skipped', async () => {
    const [voice, flood] = [detector(format), detector()];
    const quiet = silence(format, 1010);
    // The thread has dropped this stream by the time that its audio fills the queue.
    flood.close();
    await drained();
    flood.write(new Uint8Array(16 * 1024 * 1024));
    voice.write(quiet);
    await drained();
    expect(voice.levels).toEqual([]);
    await expectToneInPlace(voice, quiet.length);
  });
});
