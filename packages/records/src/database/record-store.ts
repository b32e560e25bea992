import { rmSync } from 'node:fs';
import type { Job } from '../jobs/job.ts';
import type { CallRecord } from '../record.ts';
import { recordingPath } from '../recordings.ts';
import { CallIndex } from './call-index.ts';
import { Database } from './database.ts';
import { DELETED_VERSION, deletionEntry, type Entry, recordKey, unpack } from './entry.ts';
import { JobIndex } from './job-index.ts';

/** A job that is still pending this long after its due time no longer keeps its record from expiring. */
const STUCK_AFTER_MS = 24 * 3_600_000;

/**
 * How far this node has read the change log in Redis. `generation` is a random id of Redis's data set: the id changes
 * when Redis loses its data, and `position` then starts again. Both names are stored in the database.
 */
export interface ReplicationCursor {
  readonly generation: string;
  readonly position: string;
}

/** This node's replica of the cluster's records and jobs, in SQLite. */
export class RecordStore {
  readonly calls: CallIndex;
  readonly jobs: JobIndex;
  readonly #database: Database;
  readonly #dataDir: string;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
    this.#database = new Database(dataDir);
    this.calls = new CallIndex(this.#database);
    this.jobs = new JobIndex(this.#database);
  }

  /** True once the database file has been replaced, which only a new process can follow. */
  get replaced(): boolean {
    return this.#database.replaced;
  }

  /** Throws if the database cannot be used. */
  checkpoint(): void {
    this.#database.checkpoint();
  }

  /** Throws unless both the write-ahead log and the database file can be written. */
  testWrite(): void {
    this.#database.run("INSERT OR REPLACE INTO notes VALUES ('testedAt', ?)", String(Date.now()));
    this.#database.truncateWal();
  }

  close(): void {
    this.#database.close();
  }

  get(callId: string): CallRecord | undefined {
    const row = this.#database.first<Pick<Entry, 'body'>>('SELECT body FROM entries WHERE key = ?', recordKey(callId));
    return row?.body ? unpack<CallRecord>(row.body) : undefined;
  }

  /** Stores, in one transaction, the entries that are newer than the stored versions. */
  write(entries: readonly Entry[]): void {
    this.#commit(entries, true);
  }

  /** Stores entries that came from Redis, and moves the cursor in the same transaction. */
  writeReplicated(entries: readonly Entry[], cursor: ReplicationCursor): void {
    this.#commit(entries, false, () =>
      this.#database.run("INSERT OR REPLACE INTO notes VALUES ('bookmark', ?)", JSON.stringify(cursor)),
    );
  }

  delete(callId: string): void {
    const rows = this.#database.all<{ key: string }>('SELECT key FROM entries WHERE callId = ?', callId);
    this.write([recordKey(callId), ...rows.map(({ key }) => key)].map((key) => deletionEntry(key, callId)));
  }

  /** Removes up to `count` calls that ended before `time` and have nothing left to send. True if there may be more. */
  expire(time: number, count: number): boolean {
    const expired = this.#database.all<{ callId: string }>(
      `SELECT callId FROM entries WHERE endedAt < ? AND NOT EXISTS
        (SELECT 1 FROM jobs INDEXED BY jobsOfCall WHERE jobs.callId = entries.callId AND state = 'pending' AND at > ?)
        ORDER BY endedAt LIMIT ${count}`,
      time,
      Date.now() - STUCK_AFTER_MS,
    );
    if (expired.length === 0) return false;
    this.#database.transaction(() => {
      for (const { callId } of expired) {
        // An earlier epoch's job may expire before the record that replaced its own.
        this.#database.run('DELETE FROM entries WHERE callId = ? AND endedAt < ?', callId, time);
        if (this.#versionOf(recordKey(callId)) === 0) this.#unindex(callId);
      }
    });
    if (expired.length < count) this.#database.truncateWal();
    return expired.length === count;
  }

  get cursor(): ReplicationCursor | undefined {
    const note = this.#database.first<{ value: string }>("SELECT value FROM notes WHERE name = 'bookmark'");
    return note && JSON.parse(note.value);
  }

  /** The entries that Redis has not been sent, oldest first, so that a record goes before its jobs. */
  unreplicated(count: number): Entry[] {
    const rows = this.#database.all<Omit<Entry, 'body'> & { body: ArrayBuffer | null }>(
      `SELECT key, callId, version, endedAt, body FROM entries WHERE shared = 0 ORDER BY writtenAt, rowid LIMIT ${count}`,
    );
    return rows.map((row) => ({ ...row, body: row.body && Buffer.from(row.body) }));
  }

  markReplicated(entries: readonly Entry[]): void {
    this.#database.transaction(() => {
      for (const { key, version } of entries) {
        this.#database.run('UPDATE entries SET shared = 1 WHERE key = ? AND version = ?', key, version);
      }
    });
  }

  /** Marks for resending all deletions, and the newest `count` entries, that were written since `time`. */
  markUnreplicated(time: number, count: number): void {
    this.#database.run(
      `UPDATE entries SET shared = 0 WHERE writtenAt >= ?1 AND (version = ${DELETED_VERSION} OR rowid IN
        (SELECT rowid FROM entries WHERE writtenAt >= ?1 ORDER BY writtenAt DESC LIMIT ${count}))`,
      time,
    );
  }

  #commit(entries: readonly Entry[], writtenHere: boolean, also?: () => void): void {
    const stored = this.#database.transaction(() => {
      also?.();
      return entries.filter((entry) => this.#storeIfNewer(entry, writtenHere));
    });
    if (stored.some(({ body }) => !body)) this.#database.truncateWal();
  }

  #storeIfNewer({ key, callId, version, endedAt, body }: Entry, writtenHere: boolean): boolean {
    const isRecord = key === recordKey(callId);
    if (version <= this.#versionOf(key)) return false;
    if (body && !isRecord && this.#versionOf(recordKey(callId)) === DELETED_VERSION) return false;
    const columns = [key, callId, version, endedAt, Date.now(), writtenHere ? 0 : 1, body];
    this.#database.run('INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)', ...columns);
    if (!body) this.#unindex(callId);
    else if (isRecord) this.calls.put(unpack<CallRecord>(body));
    else this.jobs.put(unpack<Job>(body), writtenHere);
    return true;
  }

  #unindex(callId: string): void {
    this.calls.remove(callId);
    this.jobs.removeAllOf(callId);
    rmSync(recordingPath(this.#dataDir, callId), { force: true });
  }

  #versionOf(key: string): number {
    return this.#database.first<{ version: number }>('SELECT version FROM entries WHERE key = ?', key)?.version ?? 0;
  }
}
