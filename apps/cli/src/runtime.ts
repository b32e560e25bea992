import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** How the other commands, and workers that have lost their dispatcher, reach the server. */
export interface Runtime {
  readonly pid: number;
  readonly publicUrl: string;
  readonly adminUrl: string;
  readonly adminToken: string;
  /** Gets the gateways' secrets from this run of the server, so that they never lie on disk. */
  readonly callerToken: string;
  /** The addresses of the gateways that have ports of their own. */
  readonly doors: Readonly<Record<string, string>>;
}

export function runtimePath(dataDir: string): string {
  return join(dataDir, 'runtime.json');
}

/** Replaces the file whole, readable by this user alone. */
export async function writePrivateJson(path: string, value: object): Promise<void> {
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, `${JSON.stringify({ version: 1, ...value }, null, 2)}\n`, { mode: 0o600, flush: true });
  await rename(draft, path);
}

export async function readRuntime(dataDir: string): Promise<Runtime> {
  try {
    return JSON.parse(await readFile(runtimePath(dataDir), 'utf8'));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    throw new Error(
      `No server is running from ${dataDir}. Start one with "trunkline serve", or name its --config or --data-dir.`,
      { cause },
    );
  }
}
