import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { MODELS, type Model, type ModelName } from './catalogue.ts';

const PARTIAL = '.partial';
const ABANDONED_AFTER_MS = 10 * 60_000;

export function defaultModelsDir(): string {
  return resolve(process.env.TRUNKLINE_MODELS_DIR || join(envPaths('trunkline', { suffix: '' }).cache, 'models'));
}

export function modelPath(dir: string, name: ModelName, file: string): string {
  return join(dir, name, basename(file));
}

/** The names of the model's files that `dir` lacks. */
export function missingFiles(dir: string, name: ModelName): string[] {
  const model: Model = MODELS[name];
  const files = [...('files' in model ? model.files : []), ...(model.package?.files ?? [])];
  return files.map(({ path }) => path).filter((path) => !existsSync(modelPath(dir, name, path)));
}

/** Writes through a temporary file, so that no reader sees half a file, even if several processes write at once. */
export async function writeAtomically(path: string, write: (temporaryPath: string) => Promise<void>): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await removeAbandoned(dirname(path));
  const temporaryPath = `${path}.${randomUUID()}${PARTIAL}`;
  try {
    await write(temporaryPath);
    await rename(temporaryPath, path);
  } finally {
    await rm(temporaryPath, { force: true });
  }
}

async function removeAbandoned(folder: string): Promise<void> {
  for (const file of await readdir(folder)) {
    if (!file.endsWith(PARTIAL)) continue;
    const path = join(folder, file);
    // The file's writer may have finished since the folder was read.
    const status = await stat(path).catch(() => undefined);
    if (status && Date.now() - status.mtimeMs > ABANDONED_AFTER_MS) await rm(path, { force: true });
  }
}
