import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CallerAudio } from '@trunkline/simulator';
import { makeFolder, ROOT, startCluster } from './support/cluster.ts';
import { recording } from './support/recordings.ts';
import { ask, configFor, dial, lastHistory, spoken, startProviders, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const INSTALL_TIMEOUT_MS = 480_000;
// As in a user's shell, with none of what `npm test` adds.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(cache|registry))|TRUNKLINE_DIST|INIT_CWD)/.test(name),
  ),
);
const run = (cwd, command, ...args) =>
  promisify(execFile)(command, args, { cwd, env: { ...env, ONNXRUNTIME_NODE_INSTALL: 'skip' } });

const AGENT = `
  import { type Config, defineConfig, tool, z } from 'trunkline';
  const book = tool({
    description: 'Book a table',
    parameters: z.object({ party: z.number() }),
    run: ({ party }) => 'Table for ' + party.toFixed(),
  });
  export default (config: Config) => defineConfig({ ...config, agents: { default: { ...config.agents.default, tools: { book } } } });`;

const MISUSES = `
  import { defineAgent, defineConfig, tool, z } from 'trunkline';
  import * as client from 'trunkline/client';
  import * as testing from 'trunkline/testing';
  // @ts-expect-error
  defineConfig({ port: '8080', agents: {} });
  // @ts-expect-error
  defineAgent({ stt: { provider: 'nobody' } });
  // @ts-expect-error
  tool({ description: '', parameters: z.object({ party: z.number() }), run: ({ party }) => party.trim() });
  // @ts-expect-error
  client.noSuchExport; 
  // @ts-expect-error
  testing.noSuchExport;`;

const TSCONFIG = {
  compilerOptions: { strict: true, module: 'nodenext', target: 'es2023', noEmit: true, types: ['node'] },
  files: ['agent.ts', 'misuses.ts'],
};

function temporaryFolder(own, files) {
  const folder = makeFolder(files);
  own({ close: () => rmSync(folder, { recursive: true, force: true }) });
  return folder;
}

/** Packs the build that other tests are using. The git URL covers building. */
async function packedFile(own) {
  const folder = temporaryFolder(own);
  const { stdout } = await run(ROOT, 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, stdout.trim().split('\n').at(-1));
}

/** The working tree as a repository of its own, so that uncommitted changes are tested too. */
async function gitUrl(own) {
  const folder = temporaryFolder(own);
  const { stdout } = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(folder, file));
  await run(
    folder,
    'sh',
    '-c',
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test',
  );
  return `git+file://${folder}`;
}

/** The server finds an empty model folder, and no program but Node and a shell: no Python, pip or npm. */
function startInstalled(own, folder, config, code) {
  const bin = temporaryFolder(own);
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync('/bin/sh', join(bin, 'sh'));
  const command = [join(folder, 'node_modules/.bin/trunkline')];
  const bare = { PATH: bin, TRUNKLINE_MODELS_DIR: join(folder, 'models') };
  return startCluster(config, { folder, command, code, env: bare, timeoutMs: 180_000 }).then(own);
}

async function install(own, source) {
  const folder = temporaryFolder(own, { 'package.json': '{ "type": "module", "private": true }' });
  await run(folder, 'npm', 'install', '--prefer-offline', await source(own));
  return folder;
}

test(
  "installed from npm pack's file, it fetches its models and answers a recorded question aloud",
  withCleanUp(async (own) => {
    const folder = await install(own, packedFile);
    // The chat model comes from the hub as the STT and the voice do, and is too large to fetch on every run.
    const reply = ({ messages }) => (/only person/i.test(messages.at(-1).content) ? 'Others will join.' : 'Pardon?');
    const providers = own(await startProviders({ reply }));
    const agent = { stt: { provider: 'local', model: 'moonshine-tiny' }, tts: { provider: 'local' } };
    const cluster = await startInstalled(own, folder, configFor(providers, { agent }));
    const models = readdirSync(join(folder, 'models')).sort();
    expect(models).toEqual(['moonshine-tiny', 'piper-ljspeech', 'silero-vad', 'smart-turn']);

    const caller = await dial(own, cluster);
    await caller.say(new CallerAudio(recording('conf-onlyperson')));
    expect((await caller.waitForReply({ timeoutMs: 60_000, quietMs: 500 })).durationMs).toBeGreaterThan(300);
    const said = async () => spoken(await cluster.get(`/v1/calls/${caller.callId}`), 'agent_said').join(' ');
    await until(async () => (await said()).includes('Others will join.'));
  }),
  INSTALL_TIMEOUT_MS,
);

test(
  'installed from a git URL, it takes a call and its types resolve',
  withCleanUp(async (own) => {
    const folder = await install(own, gitUrl);
    const reply = ({ messages }) =>
      messages.at(-1).role === 'tool' ? 'Booked.' : { toolCalls: [{ name: 'book', arguments: { party: 2 } }] };
    const providers = own(await startProviders({ reply }));
    const cluster = await startInstalled(own, folder, configFor(providers), AGENT);
    await ask(await dial(own, cluster));
    await until(() => lastHistory(providers).at(-1).includes('Table for 2'));
    expect((await fetch(cluster.adminUrl)).headers.get('content-type')).toMatch(/html/);

    writeFileSync(join(folder, 'misuses.ts'), MISUSES);
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(TSCONFIG));
    const { stdout } = await run(folder, join(ROOT, 'node_modules/.bin/tsc')).catch((failure) => failure);
    expect(stdout).toBe('');
  }),
  INSTALL_TIMEOUT_MS,
);
