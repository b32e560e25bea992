import { existsSync } from 'node:fs';
import { rename, rm, stat, utimes } from 'node:fs/promises';
import type { Log } from '@trunkline/core';
import { Database, databasePath } from '@trunkline/database';
import { storeBatches } from '../store/batches.ts';
import { jobOf } from '../store/job-store.ts';
import type { RecordStore } from '../store/record-store.ts';
import { importEntries } from './format-1.ts';

const BATCH = 200;

const importedPath = (dataDir: string) => `${databasePath(dataDir)}.imported`;

/** Calls that ended together change the same few rows of totals. A batch in the order of ids would change thousands. */
async function* inOrderOfTime(file: Database) {
  for (let after = { endedAt: -1, id: '' }; ; ) {
    const rows = await file.query((db) =>
      db
        .selectFrom('records')
        .selectAll()
        .where(({ eb, refTuple, tuple }) => eb(refTuple('endedAt', 'id'), '>', tuple(after.endedAt, after.id)))
        .orderBy('endedAt')
        .orderBy('id')
        .limit(BATCH)
        .execute(),
    );
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    after = last;
  }
}

/**
 * Copies a node's `records.db`, of any format, into PostgreSQL, and then renames the file. The newer version of each
 * record and job wins, so several nodes may import their copies at once, and an import that was cut short may run again.
 * `importOthers` copies the tables that are not the record store's.
 */
export async function importLocalDatabase(
  dataDir: string,
  store: RecordStore,
  importOthers: (file: Database) => Promise<unknown>,
  log: Log,
): Promise<void> {
  const path = databasePath(dataDir);
  if (!existsSync(path)) return;
  log.info({ file: path }, 'Importing records.db into PostgreSQL');
  const file = await Database.open({ dataDir });
  await importOthers(file);
  await importEntries(file, store, true);
  await storeBatches(inOrderOfTime(file), (records) => store.write({ records }));
  for await (const page of file.pages('jobs', 'id')) await store.write({ jobs: page.map(jobOf) });
  await file.close();
  await utimes(path, new Date(), new Date());
  await rename(path, importedPath(dataDir));
  log.info({ file: importedPath(dataDir) }, 'records.db has been imported. You may delete the renamed file');
}

/** The renamed file is a way back from a mistaken import, but must not keep records for longer than the database does. */
export async function expireImportedFile(dataDir: string, before: number): Promise<void> {
  const modifiedAt = (await stat(importedPath(dataDir)).catch(() => undefined))?.mtimeMs ?? before;
  if (modifiedAt < before) await rm(importedPath(dataDir), { force: true });
}
