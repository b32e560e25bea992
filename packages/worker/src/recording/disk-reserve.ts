import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';

const CHECK_EVERY_MS = 1000;
/** Recordings leave this much free for call records, or half of the volume if that is less. */
const RESERVE_BYTES = 512 * 1024 * 1024;
/** Recording resumes only this far above the reserve, so that it does not stop and start at every check. */
const RESUME_FACTOR = 1.1;

/** Watches the free space of a folder's volume, once for all of a worker's calls. */
export class DiskReserve {
  /** The free space is under the reserve. */
  low = false;
  /** The figures from the last check. */
  space = { freeBytes: 0, reserveBytes: 0 };
  readonly #folder: string;
  readonly #onChange: (low: boolean) => void;

  constructor(folder: string, onChange: (low: boolean) => void) {
    this.#folder = folder;
    this.#onChange = onChange;
  }

  /** Resolves after the first check. The later ones do not keep the process alive. */
  async watch(): Promise<void> {
    // The folder does not exist before the first recording. If its parent cannot be read either, the writes will fail
    // and say why.
    const volume = await statfs(this.#folder)
      .catch(() => statfs(dirname(this.#folder)))
      .catch(() => undefined);
    setTimeout(() => void this.watch(), CHECK_EVERY_MS).unref();
    if (!volume) return;
    const freeBytes = volume.bavail * volume.bsize;
    const reserveBytes = Math.min(RESERVE_BYTES, (volume.blocks * volume.bsize) / 2);
    const low = freeBytes < reserveBytes * (this.low ? RESUME_FACTOR : 1);
    this.space = { freeBytes, reserveBytes };
    if (low === this.low) return;
    this.low = low;
    this.#onChange(low);
  }
}
