import { rmSync } from 'node:fs';
import { makeFolder } from '../../test/support/cluster.ts';
import { trunkline } from './timing.ts';

/** Returns a temporary folder, which is removed when the part ends. */
export function ownFolder(own, files = {}): string {
  const folder = makeFolder(files);
  own({ close: () => rmSync(folder, { recursive: true, force: true }) });
  return folder;
}

/** Resolves to a folder with the project that `trunkline init` writes, whose knowledge has been indexed. */
export async function newProject(own): Promise<string> {
  const folder = ownFolder(own);
  await trunkline(folder, 'init');
  await trunkline(folder, 'test');
  return folder;
}
