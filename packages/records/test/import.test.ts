import { sql } from 'kysely';
import { ENGINES, testDatabases } from '../../database/test/engines.ts';
import { importEntries } from '../src/import/format-1.ts';
import { importLocalDatabase } from '../src/import/local-database.ts';
import { RecordStore } from '../src/store/record-store.ts';
import { storedRecord } from '../src/store/stored-record.ts';
import { recordOf } from './jobs-node.ts';

const databases = testDatabases();

/** Several batches of records, of which more than a batch ended in each millisecond. */
const records = Array.from({ length: 700 }, (_, index) =>
  storedRecord(recordOf('Hello.', { endedAt: 1_800_000_000_000 + (index % 3) })),
);
const IDS = records.map(({ id }) => id).sort();

async function listedIds(database) {
  const rows = await database.query((db) => db.selectFrom('calls').select('id').execute());
  return rows.map(({ id }) => id).sort();
}

test('every record of a SQLite file reaches PostgreSQL once', async () => {
  const options = await databases.optionsFor('sqlite');
  const file = await databases.open(options);
  await new RecordStore(file).write({ records });
  const database = await databases.fresh('postgres');
  await importLocalDatabase(options.dataDir, new RecordStore(database), async () => {}, { info() {} });
  expect(await listedIds(database)).toEqual(IDS);
});

test.each(ENGINES)('every entry of format 1 reaches %s once, and other work runs meanwhile', async (engine) => {
  const file = await databases.fresh('sqlite');
  await file.query((db) => sql`create table entries (key, callId, version, endedAt, body)`.execute(db));
  const entries = records.map(({ id, record: _, ...rest }) => ({ key: `record:${id}`, callId: id, ...rest }));
  await file.query((db) => db.insertInto('entries').values(entries).execute());
  const database = engine === 'sqlite' ? file : await databases.fresh(engine);

  const importing = importEntries(file, new RecordStore(database), engine !== 'sqlite');
  expect(await Promise.race([importing, new Promise((resolve) => setImmediate(resolve, 'other'))])).toBe('other');
  await importing;
  expect(await listedIds(database)).toEqual(IDS);
});
