import { readFile, rename, rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** How the other commands, and workers that have lost their dispatcher, reach the server. */
export interface Runtime {
  readonly pid: number;
  readonly publicUrl: string;
  readonly adminUrl: string;
  readonly adminToken: string;
  /**
   * The token for `/v1/caller-secrets`. Simulated callers fetch the gateways' secrets with it, so that those never lie
   * on disk.
   */
  readonly callerToken: string;
  /** The addresses of the gateways that have ports of their own. */
  readonly doors: Readonly<Record<string, string>>;
}

export function runtimePath(dataDir: string): string {
  return join(dataDir, 'runtime.json');
}

const serialise = (value: object): string => `${JSON.stringify({ version: 1, ...value }, null, 2)}\n`;

/** Replaces the file whole, readable by this user alone. */
export async function writePrivateJson(path: string, value: object): Promise<void> {
  const draft = `${path}.${process.pid}`;
  try {
    await writeFile(draft, serialise(value), { mode: 0o600, flush: true });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** On a full disk this reuses the space of the file that a crashed dispatcher left, so that its workers find the next. */
export async function writeRuntime(dataDir: string, runtime: Runtime): Promise<void> {
  const path = runtimePath(dataDir);
  await writePrivateJson(path, runtime).catch(async (error: unknown) => {
    const old = await readFile(path).catch(() => Promise.reject(error));
    await writeFile(path, serialise(runtime).padEnd(old.length), { flag: 'r+' });
  });
}

export async function readRuntime(dataDir: string): Promise<Runtime> {
  try {
    return JSON.parse(await readFile(runtimePath(dataDir), 'utf8'));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    if ((await statfs(dataDir).catch(() => undefined))?.bavail === 0) {
      const message = `The disk that holds ${dataDir} is full, so a server there cannot write the file by which it is found.`;
      throw new Error(`${message} Free some space on that disk.`, { cause });
    }
    throw new Error(
      `No server is running from ${dataDir}. Start one with "trunkline serve", or name its --config or --data-dir.`,
      { cause },
    );
  }
}
