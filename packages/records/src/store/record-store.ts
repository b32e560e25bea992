import type { Connection, Database } from '@trunkline/database';
import type { Job } from '../jobs/job.ts';
import type { CallRecord } from '../record.ts';
import { CallTotals } from '../reports/call-totals.ts';
import type { Page, RecordQuery } from '../service.ts';
import { CallIndex } from './call-index.ts';
import { Erasures } from './erasures.ts';
import { JobStore } from './job-store.ts';
import { deletedRecord, latestOfEach, type StoredRecord, unpackRecord } from './stored-record.ts';

/** A job that is still pending this long after its due time no longer keeps its record from expiring. */
const STUCK_AFTER_MS = 24 * 3_600_000;

export interface Changes {
  readonly records?: readonly StoredRecord[];
  readonly jobs?: readonly Job[];
}

/** The records of calls, and their jobs. Writes may come twice and in any order, from any node: the newer version wins. */
export class RecordStore {
  readonly calls: CallIndex;
  readonly jobs: JobStore;
  readonly totals: CallTotals;
  readonly erasures: Erasures;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.calls = new CallIndex(database);
    this.jobs = new JobStore(database);
    this.totals = new CallTotals(database);
    this.erasures = new Erasures(database, this.calls);
  }

  async get(callId: string): Promise<CallRecord | undefined> {
    const row = await this.#database.query((db) =>
      db.selectFrom('records').select('body').where('id', '=', callId).executeTakeFirst(),
    );
    return row?.body ? unpackRecord(row.body) : undefined;
  }

  async listWhole(query: RecordQuery): Promise<Page<CallRecord>> {
    const { items, next } = await this.calls.list(query);
    if (items.length === 0) return { items: [], next };
    const ids = items.map(({ id }) => id);
    const rows = await this.#database.query((db) =>
      db.selectFrom('records').select(['id', 'body']).where('id', 'in', ids).execute(),
    );
    const bodies = new Map(rows.map(({ id, body }) => [id, body]));
    return { items: ids.flatMap((id) => bodies.get(id) ?? []).map(unpackRecord), next };
  }

  /** Stores the changes in one transaction. Resolves to the jobs that are newly pending, and so need a queue. */
  async write(...changes: Changes[]): Promise<Job[]> {
    const records = changes.flatMap(({ records = [] }) => records);
    const jobs = changes.flatMap(({ jobs = [] }) => jobs);
    if (records.length + jobs.length === 0) return [];
    // Calls that ended in the same millisecond, as in a drain, may want each other's positions.
    const { written, deletes } = await this.#database.retryingTransaction(async (db) => {
      const latest = latestOfEach(records, ({ version }) => version);
      const unpacked = latest.map((row) => ({
        ...row,
        record: row.record ?? (row.body ? unpackRecord(row.body) : undefined),
      }));
      const allowed = await this.erasures.apply(db, unpacked);
      const { added, removed } = await this.#putRecords(db, allowed);
      const written = await this.jobs.put(db, jobs);
      // Every node changes the same few rows of totals, so they are locked last, and for the shortest time.
      await this.totals.change(db, added, removed);
      return { written, deletes: allowed.some(({ body }) => !body) };
    });
    if (deletes) await this.#database.scrub();
    return written.filter(({ state }) => state === 'pending');
  }

  async delete(callIds: readonly string[]): Promise<void> {
    await this.write({ records: callIds.map(deletedRecord) });
  }

  /** The calls whose records were deleted since `time`, on any node. */
  async deletedSince(time: number): Promise<string[]> {
    const rows = await this.#database.query((db) =>
      db.selectFrom('records').select('id').where('body', 'is', null).where('endedAt', '>=', time).execute(),
    );
    return rows.map(({ id }) => id);
  }

  /**
   * Removes up to `count` calls that ended before `time`, or before their tenant's own time, and have nothing left to
   * send. Resolves to their ids.
   */
  async expire(time: number, count: number, ownTimes: ReadonlyMap<string, number> = new Map()): Promise<string[]> {
    const waitedFor = (db: Connection) =>
      db
        .selectFrom('jobs')
        .select('callId')
        .where('state', '=', 'pending')
        .where('at', '>', Date.now() - STUCK_AFTER_MS);
    const firstDays = await this.totals.firstDays();
    const ids = await this.#database.transaction(async (db) => {
      // A deleted record has no tenant, and must keep a late copy out for as long as any tenant would store that.
      const deleted = db.selectFrom('records').select('id').where('body', 'is', null);
      const due = await deleted
        .where('endedAt', '<', Math.min(time, ...ownTimes.values()))
        .limit(count)
        .execute();
      for (const { tenant, start } of firstDays) {
        const before = ownTimes.get(tenant) ?? time;
        if (start >= before || due.length === count) continue;
        const oldest = this.calls.endedBefore(db, tenant, before).where('id', 'not in', waitedFor(db));
        due.push(...(await oldest.limit(count - due.length).execute()));
      }
      if (due.length === 0) return [];
      const wanted = due.map(({ id }) => id);
      const expired = await db.deleteFrom('records').where('id', 'in', wanted).returning('id').execute();
      await db.deleteFrom('jobs').where('callId', 'in', wanted).execute();
      await this.totals.change(db, [], await this.calls.remove(db, wanted));
      return expired.map(({ id }) => id);
    });
    if (ids.length > 0 && ids.length < count) await this.#database.scrub();
    return ids;
  }

  /** Resolves to the figures that the totals gain and lose. */
  async #putRecords(db: Connection, records: readonly StoredRecord[]) {
    if (records.length === 0) return { added: [], removed: [] };
    // Each row that is written stays locked, so no other node changes its call's index before this transaction ends.
    const written = await db
      .insertInto('records')
      .values(records.map(({ record, ...row }) => row))
      .onConflict((conflict) =>
        conflict
          .column('id')
          .doUpdateSet(({ ref }) => ({
            version: ref('excluded.version'),
            endedAt: ref('excluded.endedAt'),
            body: ref('excluded.body'),
          }))
          .whereRef('excluded.version', '>', 'records.version'),
      )
      .returning('id')
      .execute();
    const ids = new Set(written.map(({ id }) => id));
    const newer = records.filter(({ id }) => ids.has(id));
    const removed = await this.calls.remove(db, [...ids]);
    const deleted = newer.flatMap(({ id, body }) => (body ? [] : id));
    if (deleted.length > 0) await db.deleteFrom('jobs').where('callId', 'in', deleted).execute();
    const kept = newer.flatMap(({ record }) => record ?? []);
    return { added: await this.calls.add(db, kept), removed };
  }
}
