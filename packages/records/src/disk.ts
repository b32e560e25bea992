import { randomUUID } from 'node:crypto';
import { open, statfs, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { DiskSpace } from './health.ts';

const GIB = 2 ** 30;
/** About what one record takes in the outbox and then in the database's write-ahead log. */
const TEST_BYTES = Buffer.alloc(128 * 1024);

/**
 * The low-space mark is a tenth of the disk, from 1 to 5 GiB. On a disk of any size, the mark is reached before
 * recording pauses.
 */
function lowMark(sizeBytes: number): number {
  return Math.min(Math.max(0.1 * sizeBytes, GIB), 5 * GIB, 0.6 * sizeBytes);
}

export async function diskSpace(folder: string): Promise<DiskSpace> {
  const { bavail, blocks, bsize } = await statfs(folder);
  const [freeBytes, sizeBytes] = [bavail * bsize, blocks * bsize];
  return { freeBytes, sizeBytes, low: freeBytes < lowMark(sizeBytes) };
}

/** Rejects if a record would not fit in the folder. Only a real write also meets quotas and read-only mounts. */
export async function testWrite(folder: string): Promise<void> {
  const path = join(folder, `${randomUUID()}.part`);
  const file = await open(path, 'wx', 0o600);
  try {
    // The data of a file with no name is dropped at the close, so it never reaches the disk.
    await unlink(path);
    await file.writeFile(TEST_BYTES);
  } finally {
    await file.close();
  }
}
