import { mkdirSync, readFileSync, renameSync, rmSync, statSync, watch } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { USAGE_UNITS } from '@trunkline/conversation';
import { messageOf } from '@trunkline/conversation/errors';
import { z } from 'zod';
import type { Log } from '../log.ts';
import { Outbox } from '../records/outbox.ts';
import { type CallRecord, RECORD_VERSION } from '../records/record.ts';

const BATCH = 100;
/** A file that is still unfinished after this long belongs to a process that died. */
const UNFINISHED_MS = 600_000;

/** What the archive relies on. One file without it would hold up all the others. */
const storable = z.looseObject({
  version: z.literal(RECORD_VERSION),
  id: z.string().min(1),
  epoch: z.int().min(1),
  endedAt: z.number().min(0).max(9e12),
  agent: z.string(),
  from: z.string(),
  to: z.string(),
  endReason: z.string(),
  parameters: z.looseObject({}),
  transcript: z.array(z.looseObject({})),
  tools: z.array(z.looseObject({})),
  usage: z.array(z.looseObject({ unit: z.enum(USAGE_UNITS) })),
});

/** The reading end of the outbox. */
export class Intake {
  readonly #folder: string;
  readonly #log: Log;

  constructor(dataDir: string, log: Log) {
    this.#folder = new Outbox(dataDir).folder;
    this.#log = log;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  /** Some file systems report nothing, so call `empty` now and then as well. */
  watch(onRecord: () => void): void {
    const warn = (error: unknown) => this.#log.warn({ error: messageOf(error) }, 'The outbox cannot be watched');
    try {
      watch(this.#folder, (_, name) => name?.endsWith('.json') && onRecord()).on('error', warn);
    } catch (error) {
      warn(error);
    }
  }

  /** A file goes only after `keep` has stored its record. */
  async empty(keep: (records: CallRecord[]) => Promise<void>): Promise<void> {
    const files = (await readdir(this.#folder)).sort().map((name) => join(this.#folder, name));
    for (const file of files.filter(isLeftOver)) rmSync(file, { force: true });
    const finished = files.filter((file) => file.endsWith('.json'));
    for (let start = 0; start < finished.length; start += BATCH) {
      const batch = finished.slice(start, start + BATCH);
      await keep(batch.flatMap((file) => this.#read(file) ?? []));
      for (const file of batch) rmSync(file, { force: true });
    }
  }

  #read(file: string): CallRecord | undefined {
    try {
      const record = JSON.parse(readFileSync(file, 'utf8'));
      storable.parse(record);
      return record;
    } catch (error) {
      // The jobs process that this one replaces may have taken it.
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
