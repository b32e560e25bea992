import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { startSimulatedProviders, syntheticSpeech } from '@trunkline/simulator';
import { CLI, makeFolder, runCli, startCluster } from './support/cluster.ts';
import { freePort } from './support/ports.ts';
import { until } from './support/until.ts';

jest.setTimeout(120_000);

const TOKEN = 'a-token-of-sixteen-or-more';
let providers, cluster;

beforeAll(async () => {
  providers = await startSimulatedProviders({ reply: () => 'Certainly.' });
});
afterAll(() => providers.close());
afterEach(() => cluster?.close());

const agents = () => ({
  default: { ...providers.agent, tts: { provider: 'local' } },
  hosted: providers.agent,
});

async function expectSpokenAnswer(caller) {
  await caller.say(syntheticSpeech(600));
  expect((await caller.waitForReply({ quietMs: 300, timeoutMs: 60_000 })).durationMs).toBeGreaterThan(200);
}

test('local models refuse a call past their limit, which spares hosted agents and moves with a restart', async () => {
  cluster = await startCluster({ agents: agents(), inference: { maxCalls: 1 } });
  const callers = [await cluster.dial(), await cluster.dial(), await cluster.dial({ agent: 'hosted' })];
  expect(callers.map(({ ending }) => ending?.reason)).toEqual([undefined, 'rejected', undefined]);
  await expectSpokenAnswer(callers[0]);

  cluster.rewrite({ agents: agents(), inference: { maxCalls: 2 } });
  expect((await cluster.cli('restart')).code).toBe(0);
  expect((await cluster.dial()).ending).toBeUndefined();
});

test('a call goes on after the inference process is killed', async () => {
  cluster = await startCluster({ agents: agents() });
  const caller = await cluster.dial();
  const find = () =>
    cluster.pids().find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('inference.js'));
  const killed = find();
  process.kill(killed, 'SIGKILL');
  await until(() => ![undefined, killed].includes(find()));
  await expectSpokenAnswer(caller);
});

describe('models serve', () => {
  let server, url;
  beforeAll(async () => {
    const env = { ...process.env, TRUNKLINE_INFERENCE_TOKEN: TOKEN };
    server = spawn(process.execPath, [CLI, 'models', 'serve', '--port', '0'], { env });
    url = /ws:\S+/.exec((await once(server.stdout, 'data')).toString())[0];
  });
  afterAll(async () => {
    server.kill();
    await once(server, 'exit');
  });

  test("speaks for a node that has its token, and that takes the server's measure of its capacity", async () => {
    const files = { '.env': `TRUNKLINE_INFERENCE_TOKEN=${TOKEN}` };
    cluster = await startCluster({ agents: agents(), inference: { url } }, { files });
    expect(cluster.logs.find((line) => line.maxCalls).maxCalls).toBeGreaterThanOrEqual(1);
    await expectSpokenAnswer(await cluster.dial());
  });

  test('a wrong token stops the start of a node, and names the fix', async () => {
    const starting = startCluster({ agents: agents(), inference: { url, token: 'wrong' } });
    await expect(starting).rejects.toThrow(/refused the token. Set inference.token/);
  });

  test('does not start without a token', async () => {
    const { code, stderr } = await runCli(['models', 'serve', '--port', '0'], {
      env: { TRUNKLINE_INFERENCE_TOKEN: '' },
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining('Set TRUNKLINE_INFERENCE_TOKEN')]);
  });
});

test('models lists what a folder lacks, and says why it cannot download it', async () => {
  const dir = makeFolder({ 'silero-vad/model.onnx': 'mine' });
  const env = { TRUNKLINE_MODELS_DIR: dir, HF_ENDPOINT: `http://127.0.0.1:${await freePort()}` };
  const { models } = JSON.parse((await runCli(['models', '--json'], { env })).stdout);
  const failed = await runCli(['models', 'download', 'minilm'], { env });
  rmSync(dir, { recursive: true });
  expect(models.filter(({ downloaded }) => downloaded).map(({ name }) => name)).toEqual(['silero-vad']);
  expect([failed.code, failed.stderr]).toEqual([
    1,
    expect.stringMatching(/minilm is missing.*ECONNREFUSED.*HF_ENDPOINT/),
  ]);
});

describe("the models commands' folder", () => {
  const NEEDS_A_KEY = "if (!process.env.NO_SUCH_KEY) throw new Error('Set the key');";
  async function inProject(files, ...args) {
    const cwd = makeFolder({ 'site/own/silero-vad/model.onnx': 'mine', ...files });
    const { code, stdout, stderr } = await runCli(['models', ...args], { cwd, env: { TRUNKLINE_MODELS_DIR: 'usual' } });
    rmSync(cwd, { recursive: true });
    return { code, stderr, stdout: stdout.replaceAll(cwd, '.') };
  }
  const yaml = (folder) => `modelsDir: ${folder}\nagents: { default: { stt: { provider: deepgram } } }`;
  const noisy = "console.log('Hello'); setInterval(() => {}, 1000); export default { modelsDir: 'site/' + 'own' };";

  test.concurrent.each([
    ['a config whose keys are not set', { 'trunkline.config.yaml': yaml('site/own') }, [], './site/own'],
    ['a config elsewhere', { 'site/a.yaml': yaml('own') }, ['--config', 'site/a.yaml'], './site/own'],
    ['a config that prints and never ends', { 'trunkline.config.ts': noisy }, [], './site/own'],
    ['a config that names none, and throws', { 'trunkline.config.ts': NEEDS_A_KEY }, [], './usual'],
    ['--dir', { 'trunkline.config.yaml': yaml('site/own') }, ['--dir', 'other'], 'other'],
  ])('with %s', async (_, files, args, dir) => {
    expect(JSON.parse((await inProject(files, 'list', '--json', ...args)).stdout).dir).toBe(dir);
  });

  test('is where download looks too', async () => {
    const result = await inProject({ 'trunkline.config.yaml': yaml('site/own') }, 'download', 'silero-vad');
    expect(result).toEqual({ code: 0, stdout: 'In ./site/own: silero-vad\n', stderr: '' });
  });

  test('is never guessed when a config that names one cannot be read', async () => {
    const config = `${NEEDS_A_KEY} export default { modelsDir: 'own' };`;
    const { code, stderr } = await inProject({ 'trunkline.config.ts': config }, 'list');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Set the key.*--dir/s)]);
  });
});
