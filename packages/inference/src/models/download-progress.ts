import type { ModelName } from './catalogue.ts';
import { type DownloadProgress, ensureModels } from './ensure.ts';

const BAR_WIDTH = 24;

/** Downloads the models that `dir` lacks, showing progress on standard error. Silent when it has them all. */
export async function fetchModels(names: readonly ModelName[], dir: string): Promise<void> {
  const { stderr } = process;
  const stepsPerModel = stderr.isTTY ? 100 : 4;
  let shown = '';
  let midLine = false;

  function onProgress({ model, receivedBytes, totalBytes }: DownloadProgress): void {
    const share = Math.floor((receivedBytes / totalBytes) * stepsPerModel) / stepsPerModel;
    const figures = `${Math.round(share * 100)}% of ${Math.ceil(totalBytes / 1e6)} MB`;
    const bar = '█'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '░');
    const line = stderr.isTTY
      ? `\rDownloading ${model.padEnd(20)} ${bar} ${figures}`
      : `Downloading ${model}: ${figures}`;
    if (line === shown) return;
    shown = line;
    midLine = stderr.isTTY && share < 1;
    stderr.write(midLine ? line : `${line}\n`);
  }

  try {
    await ensureModels(names, { dir, onProgress });
  } finally {
    if (midLine) stderr.write('\n');
  }
}
