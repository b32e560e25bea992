// Format 1 kept records and jobs as "entries", in every node's records.db and in Redis.
import { keys } from '@trunkline/cluster/keys';
import type { RedisLink } from '@trunkline/cluster/redis';
import type { Database, Tables } from '@trunkline/database';
import type { Job } from '../jobs/job.ts';
import { storeBatches } from '../store/batches.ts';
import type { Changes, RecordStore } from '../store/record-store.ts';
import { unpack } from '../store/stored-record.ts';

const BATCH = 200;

function changesOf({ key, callId, version, endedAt, body }: Omit<Tables['entries'], 'rowid'>): Changes {
  if (key.startsWith('record:')) return { records: [{ id: callId, version, endedAt: Math.round(endedAt), body }] };
  // A job was only ever deleted together with its record.
  return body ? { jobs: [unpack<Job>(body)] } : {};
}

async function* newestFirst(file: Database) {
  for (let below = Number.MAX_SAFE_INTEGER; ; ) {
    const rows = await file.query((db) =>
      db
        .selectFrom('entries')
        .select(['rowid', 'key', 'callId', 'version', 'endedAt', 'body'])
        .where('rowid', '<', below)
        .orderBy('rowid', 'desc')
        .limit(BATCH)
        .execute(),
    );
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    below = last.rowid;
  }
}

/** Moves the entries of a `records.db` into the store, newest first. The store may be that same file. */
export async function importEntries(file: Database, store: RecordStore, keepSource: boolean): Promise<void> {
  const tables = await file.query((db) => db.introspection.getTables());
  if (!tables.some(({ name }) => name === 'entries')) return;
  await storeBatches(newestFirst(file), async (rows) => {
    await store.write(...rows.map(changesOf));
    const stored = rows.map(({ rowid }) => rowid);
    if (!keepSource) await file.query((db) => db.deleteFrom('entries').where('rowid', 'in', stored).execute());
  });
  if (!keepSource) await file.query((db) => db.schema.dropTable('entries').ifExists().execute());
}

/** Moves the entries that Redis holds into the store. A node whose disk had failed left its records only there. */
export async function importRedisEntries(link: RedisLink, store: RecordStore): Promise<void> {
  const [entries, changes, ages] = [keys.records('entries'), keys.records('changes'), keys.records('ages')];
  let cursor = '0';
  do {
    const reply = await link.attempt((redis) => redis.hscan(entries, cursor, 'COUNT', BATCH));
    if (!reply) return;
    const found = reply[1].filter((_, index) => index % 2 === 1).map((text) => JSON.parse(text));
    await store.write(
      ...found.map(([version, key, callId, endedAt, body]) =>
        changesOf({ version, key, callId, endedAt, body: body && Buffer.from(body, 'base64') }),
      ),
    );
    const names: string[] = found.map(([, key]) => key);
    if (names.length > 0)
      await link.attempt((redis) =>
        redis
          .multi()
          .zrem(changes, names)
          .zrem(ages, names)
          .hdel(entries, ...names)
          .exec(),
      );
    cursor = reply[0];
  } while (cursor !== '0');
}
