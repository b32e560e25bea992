import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { silence, TELEPHONE } from '@trunkline/audio';
import { InferenceClient } from '@trunkline/inference/client';
import { MODELS, modelPath } from '@trunkline/inference/models';
import { WebSocket } from 'ws';
import { PROTOCOL } from '../packages/inference/src/client/messages.ts';
import { startInference } from './support/inference.ts';

let cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
  cleanUps = [];
});

async function start(settings) {
  const server = await startInference(settings);
  const client = new InferenceClient(server.socketPath);
  cleanUps.push(() => client.close(), server.stop);
  return { ...server, client };
}

const works = async (client) => expect(await client.embed('minilm', ['hello'])).toHaveLength(1);

test('a crash fails what is pending with a passing error, and the client finds the successor', async () => {
  const { child, client, socketPath } = await start();
  await works(client);
  child.kill('SIGSTOP');
  const pending = client.embed('minilm', ['lost']);
  child.kill('SIGKILL');
  await expect(pending).rejects.toMatchObject({ name: 'ProviderError', fatal: false });
  await start({ socketPath });
  await works(client);
});

test('with nothing listening, a request fails with a passing error', async () => {
  const client = new InferenceClient(join(tmpdir(), 'no-inference-here.sock'));
  await expect(client.load('minilm')).rejects.toMatchObject({ fatal: false, message: expect.stringMatching(/ENOENT/) });
});

test('it ignores terminal signals, outlives its parent while a client remains, then exits', async () => {
  const { child, client } = await start();
  await works(client);
  child.kill('SIGINT');
  child.kill('SIGHUP');
  child.disconnect();
  await works(client);
  await works(client);
  client.close();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('SIGTERM in the middle of work ends it cleanly', async () => {
  const { child, client } = await start();
  await works(client);
  const busy = client.embed('minilm', Array(4000).fill('a sentence that takes some time')).catch(() => {});
  await works(client);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
  await busy;
});

test('only its own user may open the socket', async () => {
  expect(statSync((await start()).socketPath).mode & 0o777).toBe(0o600);
});

test('a malformed message ends only its own connection', async () => {
  const { client, socketPath } = await start();
  await works(client);
  const other = new WebSocket(`ws+unix://${socketPath}`, PROTOCOL);
  await once(other, 'open');
  other.send(Buffer.from('nonsense'));
  expect((await once(other, 'close'))[0]).toBe(1007);
  await works(client);
});

test('audio past the limits is refused by name', async () => {
  const { client } = await start();
  const transcribe = (ms, format = TELEPHONE) => client.transcribe('moonshine-base', silence(format, ms), format);
  await expect(transcribe(31_000)).rejects.toThrow(/at most 30 s/);
  await expect(transcribe(600_000)).rejects.toThrow(/at most 4194304 bytes/);
  await expect(transcribe(100, { encoding: 'pcm16', sampleRate: 7919 })).rejects.toThrow(/sampleRate/);
});

test('a damaged model is a fatal error that names its folder', async () => {
  const modelsDir = mkdtempSync(join(tmpdir(), 'models-'));
  cleanUps.push(() => rmSync(modelsDir, { recursive: true }));
  mkdirSync(join(modelsDir, 'minilm'));
  for (const { path } of MODELS.minilm.files) writeFileSync(modelPath(modelsDir, 'minilm', path), 'damaged');
  const { client } = await start({ modelsDir });
  const message = expect.stringContaining(`Delete ${join(modelsDir, 'minilm')} `);
  await expect(client.load('minilm')).rejects.toMatchObject({ fatal: true, message });
});

test('an execution provider that is not here is named, and the intent model does without it', async () => {
  const { client } = await start({ executionProvider: 'dml' });
  const message = expect.stringContaining('the dml execution provider here, or use cpu');
  await expect(client.load('smart-turn')).rejects.toMatchObject({ fatal: true, message });
  await works(client);
});
