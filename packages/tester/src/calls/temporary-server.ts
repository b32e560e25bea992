import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type CallableServer, withCallerSecrets } from '@trunkline/server/caller-secrets';
import { readRuntime } from '@trunkline/server/runtime';

export interface TemporaryServer {
  readonly runtime: CallableServer;
  stop(): Promise<void>;
}

/** Far above what a worker can carry, so that a test finds the limit of the machine and not of the config. */
const NO_CAP = 100_000;

async function readyRuntime(dataDir: string): Promise<CallableServer | undefined> {
  const runtime = await readRuntime(dataDir);
  return (await fetch(`${runtime.adminUrl}/readyz`)).ok ? withCallerSecrets(runtime) : undefined;
}

/**
 * Starts a server for a load test, on free ports and a temporary folder, with default settings but for the call cap
 * and `config`. `launcher` is the command line that runs `trunkline`.
 */
export async function startTemporaryServer(
  launcher: readonly [string, ...string[]],
  config: object,
): Promise<TemporaryServer> {
  const dataDir = await mkdtemp(join(tmpdir(), 'trunkline-load-'));
  const file = join(dataDir, 'trunkline.config.json');
  const gateways = { twilio: { authToken: randomBytes(16).toString('hex') } };
  const base = { port: 0, admin: { port: 0 }, dataDir, gateways, maxCallsPerWorker: NO_CAP, drainTimeoutMs: 0 };
  await writeFile(file, JSON.stringify({ ...base, ...config }));

  const [command, ...launcherArguments] = launcher;
  const server = spawn(command, [...launcherArguments, 'serve', '--config', file], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(server, 'exit');
  const kill = () => server.kill('SIGTERM');
  process.on('exit', kill);
  const stop = async () => {
    kill();
    await exited;
    process.off('exit', kill);
    rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 });
  };
  while (server.exitCode === null && server.signalCode === null) {
    const runtime = await readyRuntime(dataDir).catch(() => undefined);
    if (runtime) return { runtime, stop };
    await Promise.race([sleep(50), exited]);
  }
  await stop();
  throw new Error('The server for the load test did not start.');
}
