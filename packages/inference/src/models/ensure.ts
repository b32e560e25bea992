import { MODELS, type Model, type ModelFile, type ModelName } from './catalogue.ts';
import { download } from './download.ts';
import { missingFiles, modelPath } from './folder.ts';

/** Counts the files of one model that were missing. */
export interface DownloadProgress {
  readonly model: ModelName;
  readonly receivedBytes: number;
  readonly totalBytes: number;
}

export interface EnsureOptions {
  readonly dir: string;
  readonly onProgress?: (progress: DownloadProgress) => void;
}

/** Its message names the cause and the fix. */
export class MissingModelError extends Error {
  override readonly name = 'MissingModelError';
}

/** Downloads whatever `dir` lacks. Files that are there already are used as they are. */
export async function ensureModels(names: readonly ModelName[], { dir, onProgress }: EnsureOptions): Promise<void> {
  for (const model of new Set(names)) {
    const files = missingFiles(dir, model);
    const totalBytes = totalSize(files);
    let finishedBytes = 0;
    for (const file of files) {
      await fetchFile(dir, model, file, (bytes) =>
        onProgress?.({ model, receivedBytes: finishedBytes + bytes, totalBytes }),
      );
      finishedBytes += file.bytes;
    }
  }
}

export function totalSize(files: readonly ModelFile[]): number {
  return files.reduce((sum, file) => sum + file.bytes, 0);
}

export function hubUrl({ repository, revision }: Pick<Model, 'repository' | 'revision'>, file: ModelFile): string {
  const hub = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  return `${hub}/${repository}/resolve/${revision}/${file.path}`;
}

async function fetchFile(dir: string, model: ModelName, file: ModelFile, onBytes: (bytes: number) => void) {
  const url = hubUrl(MODELS[model], file);
  const path = modelPath(dir, model, file.path);
  try {
    await download(url, file, path, onBytes);
  } catch (error) {
    const problem = `The model ${model} is missing, and ${url} could not be downloaded: ${rootCause(error)}.`;
    const fix = `Put that file at ${path}, set HF_ENDPOINT to a mirror, or set TRUNKLINE_MODELS_DIR to a folder that has the model or can be written.`;
    // A mirror's address may hold a password.
    throw new MissingModelError(`${problem} ${fix}`.replace(/\/\/[^/\s]*@/g, '//'));
  }
}

function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause ? rootCause(error.cause) : '') || error.message;
}
