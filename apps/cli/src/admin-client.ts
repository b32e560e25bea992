import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { type Runtime, readRuntime, runtimePath } from './runtime.ts';

const DEFAULT_DATA_DIR = './data';

export interface ServerOptions {
  readonly config?: string | undefined;
  readonly dataDir?: string | undefined;
}

/** For a command that talks to the running server. */
export function withServerOptions(command: Command): Command {
  return command
    .option('-c, --config <file>', "the server's config, which names its data folder")
    .option('--data-dir <folder>', "the server's data folder");
}

export async function findServer({ config, dataDir }: ServerOptions): Promise<Runtime> {
  if (dataDir !== undefined) return readRuntime(dataDir);
  if (config === undefined && existsSync(runtimePath(DEFAULT_DATA_DIR))) return readRuntime(DEFAULT_DATA_DIR);
  const { findConfigFile, loadConfig } = await import('./config/load.ts');
  const file = findConfigFile(config);
  return readRuntime(file ? (await loadConfig({ file, overrides: {} })).plan.settings.dataDir : DEFAULT_DATA_DIR);
}

/** `path` starts after `/v1`. Rejects with the server's own reason. */
export async function requestServer(server: Runtime, method: string, path: string, body?: object): Promise<Response> {
  const response = await fetch(`${server.adminUrl}/v1${path}`, {
    method,
    headers: { authorization: `Bearer ${server.adminToken}`, 'content-type': 'application/json' },
    body: body ? JSON.stringify(body) : null,
  }).catch((cause: unknown) => {
    throw new Error(`No server answers at ${server.adminUrl}. Start one with "trunkline serve".`, { cause });
  });
  if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
  return response;
}

export async function askServer<Reply>(server: Runtime, method: string, path: string, body?: object): Promise<Reply> {
  const response = await requestServer(server, method, path, body);
  return (response.status === 204 ? undefined : await response.json()) as Reply;
}
