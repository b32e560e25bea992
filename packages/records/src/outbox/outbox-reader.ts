import { readFileSync, renameSync, rmSync, statSync, watch } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Log } from '@trunkline/core';
import { USAGE_UNITS } from '@trunkline/core';
import { messageOf } from '@trunkline/core/errors';
import { problemWith, StorageError } from '@trunkline/database/problem';
import { z } from 'zod';
import { type CallRecord, RECORD_VERSION } from '../record.ts';
import { BATCHES_AT_ONCE } from '../store/batches.ts';
import { Outbox } from './outbox.ts';

const BATCH = 250;
/** A file that is still unfinished after this long belongs to a process that died. */
const UNFINISHED_MS = 600_000;

/** The fields that the store relies on. A file that lacked one would hold up all the other files. */
const storable = z.looseObject({
  version: z.literal(RECORD_VERSION),
  id: z.string().min(1),
  epoch: z.int().min(1),
  endedAt: z.number().min(0).max(9e12),
  durationMs: z.number(),
  agent: z.string(),
  from: z.string(),
  to: z.string(),
  endReason: z.string(),
  parameters: z.looseObject({}),
  transcript: z.array(z.looseObject({})),
  timings: z.array(z.looseObject({})),
  events: z.array(z.looseObject({})),
  tools: z.array(z.looseObject({})),
  usage: z.array(z.looseObject({ unit: z.enum(USAGE_UNITS) })),
});

/** The reading end of the outbox. */
export class OutboxReader {
  readonly #outbox: Outbox;
  readonly #log: Log;

  constructor(dataDir: string, log: Log) {
    this.#outbox = new Outbox(dataDir);
    this.#log = log;
  }

  /** Some file systems report no changes, so call `drain` on a timer as well. */
  async watch(onRecord: () => void): Promise<void> {
    const warn = (error: unknown) => this.#log.warn({ error: messageOf(error) }, 'The outbox cannot be watched');
    try {
      await this.#outbox.create();
      watch(this.#outbox.folder, (_, name) => name?.endsWith('.json') && onRecord()).on('error', warn);
    } catch (error) {
      warn(error);
    }
  }

  /**
   * Passes every record to `keep`, and deletes each file only after `keep` has stored the record. A file that cannot be
   * read holds up no other, and is reported at the end.
   */
  async drain(keep: (records: CallRecord[]) => Promise<void>): Promise<void> {
    const { folder } = this.#outbox;
    try {
      await this.#outbox.create();
      const files = (await readdir(folder)).sort().map((name) => join(folder, name));
      for (const file of files.filter(isLeftOver)) rmSync(file, { force: true });
      const finished = files.filter((file) => file.endsWith('.json'));
      const failures: StorageError[] = [];
      const keepBatches = async () => {
        while (finished.length > 0) {
          const records = this.#readAll(finished.splice(0, BATCH), failures);
          await keep([...records.values()]);
          for (const file of records.keys()) rmSync(file, { force: true });
        }
      };
      const results = await Promise.allSettled(Array.from({ length: BATCHES_AT_ONCE }, keepBatches));
      for (const result of results) if (result.status === 'rejected') throw result.reason;
      if (failures[0]) throw failures[0];
    } catch (error) {
      throw new StorageError(problemWith('outbox', folder, error));
    }
  }

  #readAll(files: readonly string[], failures: StorageError[]): Map<string, CallRecord> {
    const records = new Map<string, CallRecord>();
    for (const file of files) {
      try {
        const record = this.#read(file);
        if (record) records.set(file, record);
      } catch (error) {
        const detail = `${file} cannot be read (${messageOf(error)}).`;
        failures.push(new StorageError({ kind: 'outbox', detail, fix: 'Make it readable, or move it away.' }));
      }
    }
    return records;
  }

  #read(file: string): CallRecord | undefined {
    try {
      const record = JSON.parse(readFileSync(file, 'utf8'));
      storable.parse(record);
      return record;
    } catch (error) {
      // The previous jobs process may have taken the file.
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
      renameSync(file, `${file}.unreadable`);
      this.#log.error(
        { file: `${file}.unreadable` },
        'A record is damaged, or from a newer Trunkline; it is set aside',
      );
      return undefined;
    }
  }
}

function isLeftOver(file: string): boolean {
  const stats = file.endsWith('.part') ? statSync(file, { throwIfNoEntry: false }) : undefined;
  return stats !== undefined && stats.mtimeMs < Date.now() - UNFINISHED_MS;
}
