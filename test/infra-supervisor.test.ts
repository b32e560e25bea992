import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, isRunning, ROOT, startCluster } from './support/cluster.ts';
import { freePort } from './support/ports.ts';
import { ask, configFor, startProviders } from './support/rig.ts';
import { until } from './support/until.ts';

// A PID namespace behaves as a container does: when its first process ends, the kernel kills the rest.
const NAMESPACE = ['--user', '--map-root-user', '--pid', '--fork', '--mount-proc'];
const command = ['unshare', ...NAMESPACE, join(ROOT, 'infra/supervise.sh'), process.execPath, CLI];
const inContainer = spawnSync('unshare', [...NAMESPACE, 'true']).status === 0 ? test : test.skip;

const childrenOf = (pid) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

const commandOf = (pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8');

let providers, node, init, config;
beforeEach(async () => {
  providers = await startProviders();
  const { agents } = configFor(providers);
  config = { port: await freePort(), admin: { port: await freePort() }, agents };
});
afterEach(() => Promise.all([node?.close(), providers.close()]));

async function startContainer() {
  node = await startCluster(config, { command });
  [init] = childrenOf(node.process.pid);
}

const timesLogged = (text) => node.output.split(text).length - 1;

function killDispatcher() {
  node.pids();
  const dispatcher = childrenOf(init).find((pid) => commandOf(pid).includes('cli.js'));
  process.kill(dispatcher, 'SIGKILL');
}

inContainer('as PID 1 it keeps a call through a crash, a reload and a drain, and reaps', async () => {
  await startContainer();
  const first = await node.dial();
  await ask(first);

  killDispatcher();
  await until(() => timesLogged('Trunkline is ready') === 2);
  await until(async () => (await node.metric('trunkline_calls')) === 1);
  await ask(first);
  await first.hangUp();
  // Only the dispatcher is left to PID 1: the orphans have exited, and none is a zombie.
  await until(() => childrenOf(init).length === 1);

  const caller = await node.dial();
  process.kill(init, 'SIGHUP');
  await until(() => timesLogged('"Restarted"') === 1, 40_000);

  process.kill(init, 'SIGTERM');
  await until(() => timesLogged('Draining') === 1);
  await ask(caller);
  const pids = node.pids();
  await caller.hangUp();
  expect(await node.exited).toBe(0);
  expect(pids.filter(isRunning)).toEqual([]);
});

inContainer('a crash in mid-drain, with a broken config, still keeps the call and ends the drain', async () => {
  await startContainer();
  const caller = await node.dial();
  process.kill(init, 'SIGTERM');
  await until(() => timesLogged('Draining') === 1);

  writeFileSync(join(node.folder, 'trunkline.config.json'), '{"prot": 1}');
  killDispatcher();
  await until(() => node.output.includes('prot'));
  await ask(caller);
  node.rewrite(config);
  await until(() => timesLogged('Draining') === 2, 40_000);
  await ask(caller);
  await caller.hangUp();
  expect(await node.exited).toBe(0);
});

inContainer('a bad config ends the container, with the reason', async () => {
  node = undefined;
  await expect(startCluster({ ...config, prot: 1 }, { command })).rejects.toThrow(/did not start:[\s\S]*prot/);
});
