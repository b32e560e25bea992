import { writeFile } from 'node:fs/promises';
import type { HubRepository, ModelFile } from './catalogue.ts';
import { checkedBody, get } from './download.ts';
import { writeAtomically } from './folder.ts';

export function hubUrl({ repository, revision }: HubRepository, file: ModelFile): string {
  const hub = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  return `${hub}/${repository}/resolve/${revision}/${file.path}`;
}

/** Puts the file at `path` only if it has the pinned checksum. `onBytes` gets the count so far. */
export function download(url: string, file: ModelFile, path: string, onBytes: (bytes: number) => void): Promise<void> {
  return writeAtomically(path, (temporaryPath) =>
    get({ url }, url, (response) => writeFile(temporaryPath, checkedBody(response, file, onBytes), { flush: true })),
  );
}
