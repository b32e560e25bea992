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

export async function findDataDir({ config, dataDir }: ServerOptions): Promise<string> {
  if (dataDir !== undefined) return dataDir;
  if (config === undefined && existsSync(runtimePath(DEFAULT_DATA_DIR))) return DEFAULT_DATA_DIR;
  const { findConfigFile, loadConfig } = await import('./config/load.ts');
  const file = findConfigFile(config);
  return file ? (await loadConfig({ file, overrides: {} })).plan.settings.dataDir : DEFAULT_DATA_DIR;
}

export async function findServer(options: ServerOptions): Promise<Runtime> {
  return readRuntime(await findDataDir(options));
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
  if (response.ok) return response;
  // A killed server leaves its address behind, and another program may have taken the port.
  const { error } = Object(await response.json().catch(() => undefined));
  throw new Error(
    error ?? `Something other than Trunkline answers at ${server.adminUrl}, with status ${response.status}.`,
  );
}

export async function askServer<Reply>(server: Runtime, method: string, path: string, body?: object): Promise<Reply> {
  const response = await requestServer(server, method, path, body);
  return (response.status === 204 ? undefined : await response.json()) as Reply;
}
