import { execFile } from 'node:child_process';
import { mkdtemp, rm, statfs, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** Mounts a real file system (tmpfs) of the given size, which only root may do. */
export async function mountSmallDisk(megabytes = 16) {
  const path = await mkdtemp(join(tmpdir(), 'trunkline-disk-'));
  const filler = join(path, 'filler');
  await run('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m,mode=700`, 'tmpfs', path]);

  async function freeBytes() {
    const { bavail, bsize } = await statfs(path);
    return bavail * bsize;
  }

  return {
    path,
    freeBytes,

    /** A new folder whose `data` is this disk. Give it to `startCluster` or `startRig` as `folder`. */
    async serverFolder() {
      const folder = await mkdtemp(join(tmpdir(), 'trunkline-test-'));
      await symlink(path, join(folder, 'data'));
      return folder;
    },

    /** Takes all the free space but `leaveBytes`. */
    async fill(leaveBytes = 0) {
      // A server's temporary files come and go, so space may come free a moment after it was all taken.
      for (let pass = 0; pass < 3; pass++) {
        if (pass > 0) await sleep(250);
        const bytes = Math.max(0, (await freeBytes()) - leaveBytes);
        await writeFile(filler, Buffer.alloc(bytes), { flag: 'a' }).catch((error) => {
          if (error.code !== 'ENOSPC') throw error;
        });
      }
    },

    /** Gives back what `fill` took. */
    free: () => rm(filler, { force: true }),

    /** Makes one folder of the disk read-only, even for root. Resolves to a function that undoes this. */
    async makeReadOnly(name) {
      const folder = join(path, name);
      await run('mount', ['--bind', '-o', 'ro', folder, folder]);
      return () => run('umount', ['--lazy', folder]);
    },

    async close() {
      await run('umount', ['--lazy', path]);
      await rm(path, { recursive: true });
    },
  };
}
