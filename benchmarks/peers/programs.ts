import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SimulatedProviders } from '@trunkline/simulator';
import { ROOT } from '../../test/support/cluster.ts';
import { until } from '../../test/support/until.ts';
import { INSTRUCTIONS } from '../support/contender.ts';

/** Delete it to move to the peers' newest releases. */
export const PEERS_DIR = join(ROOT, '.cache/peers');
const START_MS = 60_000;

// The peers are outside the terminal's process group, and only a clean exit stops them.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export interface Program {
  readonly pid: number;
  stop(): Promise<void>;
}

/** Installs the newest releases that pip can resolve into an environment of their own, once. */
export function installPython(name: string, packages: readonly string[]) {
  const folder = join(PEERS_DIR, name);
  const python = join(folder, 'bin/python');
  const done = join(folder, 'installed');
  if (!existsSync(done)) {
    console.error(`Installing ${packages.join(' ')}`);
    execFileSync('python3', ['-m', 'venv', folder], { stdio: 'inherit' });
    execFileSync(python, ['-m', 'pip', 'install', '--quiet', ...packages], { stdio: 'inherit' });
    writeFileSync(done, '');
  }
  const readVersion = 'import sys, importlib.metadata as m; print(m.version(sys.argv[1]))';
  const version = execFileSync(python, ['-c', readVersion, packages[0]?.split('[')[0] ?? ''], { encoding: 'utf8' });
  return { python, version: version.trim() };
}

/** What a peer's bot needs to know of the simulated providers. */
export function providerSetup({ port, agent }: SimulatedProviders) {
  return { providersHost: `127.0.0.1:${port}`, apiKey: agent.stt.apiKey, instructions: INSTRUCTIONS };
}

function killGroup({ pid, exitCode, signalCode }: ChildProcess): void {
  if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
}

/** Starts a program in a process group of its own, and waits until `setup.port` answers HTTP. */
export async function startProgram(commandLine: readonly string[], setup: { port: number }): Promise<Program> {
  const [command = '', ...commandArguments] = commandLine;
  const child = spawn(command, commandArguments, {
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: '1', BENCHMARK_SETUP: JSON.stringify(setup) },
    stdio: ['ignore', 'ignore', 'inherit'],
    detached: true,
  });
  const exited = once(child, 'exit');
  const kill = () => killGroup(child);
  process.on('exit', kill);
  await until(async () => child.exitCode !== null || (await fetch(`http://127.0.0.1:${setup.port}/`)), START_MS);
  if (!child.pid || child.exitCode !== null) throw new Error(`${commandLine.join(' ')} did not start.`);
  return {
    pid: child.pid,
    async stop() {
      kill();
      await exited;
      process.off('exit', kill);
    },
  };
}
