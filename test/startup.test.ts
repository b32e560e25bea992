import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { CLI, makeFolder, runCli, startCluster, TOLERANT } from './support/cluster.ts';
import { ask, dial, startProviders, withCleanUp } from './support/rig.ts';

const agent = {
  stt: { provider: 'deepgram', apiKey: 'secret-key' },
  llm: { provider: 'openai', apiKey: 'secret-key', model: 'm' },
  tts: { provider: 'cartesia', apiKey: 'secret-key', voice: 'v' },
};
const valid = {
  port: 0,
  admin: { port: 0 },
  workers: 1,
  gateways: { twilio: { authToken: 'secret-key' } },
  agents: { default: agent },
  ...TOLERANT,
};
const yaml = (changes) => ({ 'trunkline.config.yaml': stringify({ ...valid, ...changes }) });
const withAgent = (changes) => yaml({ agents: { default: { ...agent, ...changes } } });

async function refusal(files, env = {}) {
  const cwd = makeFolder(files);
  const { code, stdout, stderr } = await runCli(['serve'], {
    cwd,
    env: { DEEPGRAM_API_KEY: '', TWILIO_AUTH_TOKEN: '', ...env },
  });
  rmSync(cwd, { recursive: true });
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/^trunkline: /);
  expect(stderr).not.toMatch(/secret-key|\n\s+at /);
  return stderr;
}

async function listening(own, handler) {
  const server = own(createServer(handler).listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return server.address().port;
}

test('no command loads a large library before it has been chosen', () => {
  const files = new Set(['cli.js']);
  const libraries = new Set();
  for (const file of files) {
    const code = readFileSync(join(dirname(CLI), file), 'utf8');
    for (const [, chunk] of code.matchAll(/^(?:import|} from) "\.\/(.+)";$/gm)) files.add(chunk);
    for (const [, name] of code.matchAll(/^\/\/ .*node_modules\/([^/]+)/gm)) libraries.add(name);
  }
  expect(files.size).toBeGreaterThan(1);
  expect([...libraries]).toEqual(['commander']);
});

test.concurrent.each([
  ['an unknown key', yaml({ maxCalls: 5 }), /maxCalls: unknown key/],
  [
    'an unknown key in a provider',
    withAgent({ tts: { ...agent.tts, voise: 'v' } }),
    /agents\.default\.tts\.voise: unknown key/,
  ],
  [
    'an unknown provider in a list',
    withAgent({ stt: [agent.stt, { provider: 'x' }] }),
    /stt\.1\.provider: .*one of: .*deepgram/,
  ],
  ['a missing key', withAgent({ stt: { provider: 'deepgram' } }), /stt\.apiKey: .*DEEPGRAM_API_KEY/],
  ['a missing token', yaml({ gateways: { twilio: {} } }), /authToken: .*TWILIO_AUTH_TOKEN/],
  ['no gateway', yaml({ gateways: {} }), /gateways: no call could come in/],
  ['a wrong type', yaml({ workers: 'four' }), /workers: expected number/],
  ['a limit on nothing', yaml({ limits: { agents: { sales: 1 } } }), /limits\.agents\.sales: no agent/],
  [
    'an open browser gateway on a public address',
    yaml({ publicUrl: 'https://voice.example.com', gateways: { browser: {} } }),
    /gateways\.browser\.secret/,
  ],
  ['broken YAML', { 'trunkline.config.yaml': 'a: 1\nkey: secret-key: [\n' }, /config\.yaml: .* line 2/],
  ['an empty file', { 'trunkline.config.yaml': '' }, /is empty/],
  ['UTF-16', { 'trunkline.config.json': Buffer.from('\ufeff{}', 'utf16le') }, /Save it as UTF-8/],
  ['broken TypeScript', { 'trunkline.config.ts': '\nexport default {{' }, /config\.ts:2: /],
  [
    'code that throws',
    { 'trunkline.config.ts': '\n\nthrow new Error("no database")' },
    /no database \(.*config\.ts:3\)/,
  ],
  ['no default export', { 'trunkline.config.js': 'export const a = 1' }, /no default export/],
  ['two configs', { ...yaml(), 'trunkline.config.json': '{}' }, /both .*yaml and .*json/],
])('%s stops the start with one message', async (_name, files, message) => {
  expect(await refusal(files)).toMatch(message);
});

test.concurrent(
  'so does a busy port',
  withCleanUp(async (own) => {
    const port = await listening(own);
    expect(await refusal(yaml({ admin: { port } }))).toMatch(
      new RegExp(`127.0.0.1:${port}: it is in use.*admin\\.port`),
    );
  }),
);

test.concurrent(
  'so does a model that cannot be had',
  withCleanUp(async (own) => {
    const port = await listening(own, (_request, response) => response.writeHead(404).end());
    const env = { PIP_INDEX_URL: `http://127.0.0.1:${port}`, TRUNKLINE_MODELS_DIR: 'no-models' };
    expect(await refusal(yaml(), env)).toMatch(/silero-vad[\s\S]*no-models/);
  }),
);

test.concurrent(
  'a config saved on Windows, with its key in .env, takes a call; and its data folder serves one server',
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const { apiKey, ...stt } = providers.agent.stt;
    const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const files = {
      'trunkline.config.yaml': windows(stringify({ ...valid, agents: { default: { ...providers.agent, stt } } })),
      '.env': windows(`DEEPGRAM_API_KEY=${apiKey}\n`),
    };
    const cluster = own(await startCluster(null, { files }));
    expect((await ask(await dial(own, cluster))).durationMs).toBeGreaterThan(0);
    expect((await cluster.cli('serve')).stderr).toMatch(/Another server \(process \d+\) is running/);
    expect((await cluster.cli('status')).stdout).toMatch(/is ready: 1 of 200 seats in use/);
  }),
);

test.concurrent(
  "a TypeScript config can import Trunkline, the user's files and text, and knows where it lies",
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const code = `
      import { readFileSync } from 'node:fs';
      import { defineConfig } from 'trunkline';
      import manners from './prompts/manners.md';
      import { menu } from 'menu';
      const hours = readFileSync(new URL('./prompts/hours.txt', import.meta.url), 'utf8');
      export default (config) => defineConfig({ ...config, agents: { default: { ...config.agents.default, instructions: manners + hours + menu } } });`;
    const files = {
      'prompts/manners.md': 'Be kind. ',
      'prompts/hours.txt': 'Open daily. ',
      'node_modules/menu/index.js': 'exports.menu = "Soup.";',
    };
    const cluster = own(await startCluster({ agents: { default: providers.agent } }, { code, files }));
    await ask(await dial(own, cluster));
    expect(providers.chats[0].messages[0].content).toContain('Be kind. Open daily. Soup.');
  }),
);
