import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './support/cluster.ts';
import { INSTALL_TIMEOUT_MS, install, run, startInstalled, temporaryFolder } from './support/installed.ts';
import { ask, configFor, dial, lastHistory, startProviders, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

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

/** The working tree as a repository of its own, so that uncommitted changes are tested too. */
async function gitUrl(own) {
  const folder = temporaryFolder(own);
  const stdout = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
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
    expect(await run(folder, join(ROOT, 'node_modules/.bin/tsc'))).toBe('');
  }),
  INSTALL_TIMEOUT_MS,
);
