import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallRecord } from '../record.ts';

/** The folder where any process leaves records for the jobs process. Each record is one file, written atomically. */
export class Outbox {
  readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, 'outbox');
  }

  /** Resolves once the record would survive a power cut. */
  async put(record: CallRecord): Promise<void> {
    const file = join(this.folder, `${record.endedAt}-${randomUUID()}`);
    await this.create();
    try {
      await writeFile(`${file}.part`, JSON.stringify(record), { mode: 0o600, flush: true });
      await rename(`${file}.part`, `${file}.json`);
    } catch (error) {
      await rm(`${file}.part`, { force: true });
      throw error;
    }
    const folder = await open(this.folder);
    await folder.sync().finally(() => folder.close());
  }

  /** Makes the folder, if it is missing. */
  async create(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
  }

  async count(): Promise<number> {
    return (await readdir(this.folder)).filter((name) => name.endsWith('.json')).length;
  }
}
