// The chain of audio processors between a call's AudioInput and its readers, with the real audio thread.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decode, encode, pcm16 } from '@trunkline/audio';
import { systemClock } from '@trunkline/core';
import { buildSync } from 'esbuild';
import { AudioInput } from '../packages/conversation/src/input/audio-input.ts';
import { AudioPool } from '../packages/worker/src/audio/pool.ts';
import { processors } from './support/audio-processors.ts';
import { until } from './support/until.ts';

const FORMAT = pcm16(8000);
const frame = (level) => encode(FORMAT, new Float32Array(160).fill(level));
/** The level of each 20 ms frame. */
const levels = (chunks) =>
  Array.from(decode(FORMAT, Buffer.concat(chunks)))
    .filter((_, index) => index % 160 === 0)
    .map((sample) => Math.round(sample * 100) / 100);

let folder;
const pools = [];

beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'audio-processors-'));
  // The chain needs no VAD or resampling, so the test's threads load no native code.
  const stubs = join(folder, 'stubs.js');
  writeFileSync(stubs, 'export const SileroVad = { load: async () => ({ run() {} }) }, BatchConverter = {};');
  const contents = `
    import { AudioThread } from './packages/worker/src/audio/thread.ts';
    import { processors } from './test/support/audio-processors.ts';
    const thread = AudioThread.load('', processors);
    export default async (batch) => (await thread).process(batch);`;
  buildSync({
    stdin: { contents, resolveDir: '.' },
    outfile: join(folder, 'thread.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    alias: { '@trunkline/inference/vad': stubs, '@trunkline/inference/batch-converter': stubs },
    external: ['*/opus.ts'],
  });
});

afterAll(async () => {
  await Promise.all(pools.map((pool) => pool.close()));
  rmSync(folder, { recursive: true });
});

async function startPool(registered) {
  const pool = new AudioPool(join(folder, 'thread.mjs'), '', console, registered);
  pools.push(pool);
  await pool.ready();
  return pool;
}

function openInput(pool) {
  const [recorded, errors] = [[], []];
  const input = new AudioInput(
    {
      clock: systemClock,
      line: { input: FORMAT },
      audio: pool,
      inputTap: { write: (audio) => recorded.push(Buffer.from(audio)), close() {} },
      report: ({ message }) => errors.push(message),
    },
    undefined,
  );
  const hear = async (level, mode = 'listen') => {
    const before = recorded.length + errors.length;
    input.hear(frame(level), mode);
    const atOnce = recorded.length + errors.length > before;
    await until(() => {
      pool.flush();
      return recorded.length + errors.length > before;
    });
    return atOnce;
  };
  return { input, hear, errors, recorded: () => levels(recorded), buffered: () => levels([input.unheard()]) };
}

describe.each([
  ['light', false],
  ['heavy', true],
])('a chain of %s processors', (_, heavy) => {
  let pool;
  beforeAll(async () => {
    pool = await startPool(processors.map((processor, index) => ({ ...processor, heavy: heavy && index === 1 })));
  });

  test('runs in order before the recorder and the buffer, and off the event loop only if it is heavy', async () => {
    const call = openInput(pool);
    expect(await call.hear(0.4)).toBe(!heavy);
    await call.hear(0.8);
    expect([call.recorded(), call.buffered()]).toEqual([
      [0.2, 0.3],
      [0.2, 0.3],
    ]);
  });

  test('gives muted audio to the recorder alone, and a secret to nobody', async () => {
    const call = openInput(pool);
    for (const mode of ['mute', 'drop', 'secret']) await call.hear(0.4, mode);
    expect([call.recorded(), call.buffered()]).toEqual([
      [0.2, 0.2, 0],
      [0, 0],
    ]);
  });

  test('leaves audio that moved with a call as it is', () => {
    const call = openInput(pool);
    call.input.hear(frame(0.4), 'listen', true);
    expect(call.buffered()).toEqual([0.4]);
  });

  test('is left out of a call in which a processor throws, and stays in the other calls', async () => {
    const [broken, other] = [openInput(pool), openInput(pool)];
    await broken.hear(-0.4);
    await Promise.all([broken.hear(0.4), other.hear(0.4)]);
    expect(broken.errors).toEqual([expect.stringContaining('"limiter" failed: A negative sample')]);
    expect([broken.buffered(), other.buffered(), other.errors]).toEqual([[0.4], [0.2], []]);
  });
});

test('with no processors there is no chain', async () => {
  const pool = await startPool([]);
  expect(pool.processInput(FORMAT, console.error, console.error)).toBeUndefined();
});
