import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { convertAudio, durationMs, pcm16, readWav, TELEPHONE, writeWav } from '@trunkline/audio';
import { syntheticSpeech } from '@trunkline/simulator';
import { runCli, startCluster } from './support/cluster.ts';
import { startProviders } from './support/rig.ts';

const speech = Buffer.concat(syntheticSpeech(600).frames.map(({ audio }) => audio));
const files = { 'in.wav': writeWav(pcm16(44_100), convertAudio(TELEPHONE, pcm16(44_100), speech)), 'notes.txt': 'Hi' };
let providers: Awaited<ReturnType<typeof startProviders>>;
let cluster: Awaited<ReturnType<typeof startCluster>>;

beforeAll(async () => {
  providers = await startProviders({ transcript: () => 'Are you open?', reply: () => 'We are.' });
  cluster = await startCluster({ agents: { default: { instructions: 'Answer.', ...providers.agent } } }, { files });
});

afterAll(async () => {
  await cluster.close();
  await providers.close();
});

test.concurrent('call finds the server, prints the transcript and saves the reply', async () => {
  const { code, stdout } = await cluster.cli('call', '--in', 'in.wav', '--out', 'out.wav');
  expect(stdout).toMatch(/caller: Are you open\?\nagent: {2}We are\.\n\nTurn 1: first sound after \d+ ms/);
  expect(code).toBe(0);
  const { format, audio } = readWav(readFileSync(join(cluster.folder, 'out.wav')));
  const sound = convertAudio(format, TELEPHONE, audio).filter((byte) => (byte & 0x7f) !== 0x7f);
  expect(durationMs(TELEPHONE, sound.length)).toBeGreaterThan(300);
});

test.concurrent('load finds the server, and measures its whole process tree', async () => {
  const { code, stdout } = await cluster.cli('load', '-n', '3', '--ramp', '0', '--duration', '4', '--json');
  const { server, ...result } = JSON.parse(stdout);
  expect(result).toMatchObject({ connected: 3, dropped: 0, unanswered: 0 });
  expect(result.replies).toBeGreaterThanOrEqual(3);
  expect(server.processes.map(({ name }) => name)).toEqual(expect.arrayContaining(['cli.js', 'worker.js']));
  expect(code).toBe(0);
});

test.concurrent('load --simulate needs nothing else, and times barge-ins', async () => {
  const flags = '--simulate --workers 1 -n 2 --ramp 0 --duration 8 --barge-in 100';
  const { code, stdout } = await runCli(['load', ...flags.split(' ')]);
  expect(stdout).toMatch(/2 connected, 0 refused, 0 failed, 0 dropped/);
  expect(stdout).toMatch(/Barge-in +p50 \d+ ms/);
  expect(code).toBe(0);
});

test.concurrent.each([
  ['call --in notes.txt', /Cannot read notes\.txt: .*WAV/],
  ['call --in in.wav --out in.wav', /in\.wav is also an input/],
  ['call --in in.wav --agent nobody', /did not connect .*404 No such agent/],
  ['load --calls 1e9', /Expected a whole number from 1 to 20000/],
])('%s says what is wrong', async (commandLine, message) => {
  const { code, stderr } = await cluster.cli(...commandLine.split(' '));
  expect(stderr).toMatch(message);
  expect(code).toBe(1);
});
