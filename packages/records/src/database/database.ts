import { closeSync, mkdirSync, openSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'libsql';
import { RecordsError } from '../health.ts';
import { asRecordsError, checkNotEmptied, checkPages, databasePath } from './integrity.ts';

const SCHEMA_VERSION = 1;
/** A larger file is too slow to check at each restart. SQLite finds its damage in use, and so does `doctor`. */
const MAX_CHECKED_BYTES = 256 * 2 ** 20;

// The table `entries` is the source of truth, and is replicated. The tables `calls`, `search` and `jobs` are derived
// from it.
const SCHEMA = `
  CREATE TABLE entries (
    key TEXT PRIMARY KEY, callId TEXT NOT NULL, version INTEGER NOT NULL, endedAt INTEGER NOT NULL,
    writtenAt INTEGER NOT NULL, shared INTEGER NOT NULL, body BLOB);
  CREATE INDEX entriesOfCall ON entries (callId);
  CREATE INDEX entriesByAge ON entries (endedAt);
  CREATE INDEX entriesByWrite ON entries (writtenAt);
  CREATE INDEX entriesToShare ON entries (writtenAt) WHERE shared = 0;

  CREATE TABLE calls (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, agent TEXT NOT NULL, endReason TEXT NOT NULL,
    overview TEXT NOT NULL);
  CREATE INDEX callsOfAgent ON calls (agent);
  CREATE INDEX callsByEnding ON calls (endReason);
  CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'");
  INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

  CREATE TABLE jobs (
    id TEXT PRIMARY KEY, callId TEXT NOT NULL, state TEXT NOT NULL, at INTEGER NOT NULL, queued INTEGER NOT NULL,
    job TEXT NOT NULL);
  CREATE INDEX jobsOfCall ON jobs (callId);
  CREATE INDEX jobsByState ON jobs (state, at, id);
  CREATE INDEX jobsToQueue ON jobs (at) WHERE queued = 0;

  CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  PRAGMA user_version = ${SCHEMA_VERSION};`;

type Value = string | number | Buffer | null;

/**
 * The file `records.db` in the data folder. Two processes may have the file open, as when one replaces the other. Each
 * query tries to open the file until one succeeds. A process that finds the file damaged never touches the file again.
 */
export class Database {
  readonly #file: string;
  readonly #statements = new Map<string, Sqlite.Statement<[Value[]]>>();
  /** The connection is never dropped, since closing it would write the log into a file that may be damaged. */
  #sqlite: Sqlite.Database | undefined;
  #state: 'new' | 'checked' | 'open' | 'closed' = 'new';
  #lastSeen: Stats | undefined;
  #damage: { readonly error: RecordsError; readonly files: string } | undefined;

  constructor(dataDir: string) {
    this.#file = databasePath(dataDir);
  }

  /**
   * True once the file has been moved, replaced or truncated, or a damaged file has changed. Only a new process can
   * then open the file, because libsql cannot close a connection that has prepared a statement.
   */
  get replaced(): boolean {
    if (this.#damage) return this.#damage.files !== this.#describeFiles();
    if (!this.#lastSeen) return false;
    const now = statOf(this.#file);
    if (now?.ino !== this.#lastSeen.ino || now.size < this.#lastSeen.size) return true;
    this.#lastSeen = now;
    return false;
  }

  run(sql: string, ...values: Value[]): void {
    this.#use((sqlite) => this.#prepare(sqlite, sql).run(values));
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#use((sqlite) => this.#prepare(sqlite, sql).all(values) as Row[]);
  }

  first<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#use((sqlite) => this.#prepare(sqlite, sql).get(values) as Row | undefined);
  }

  transaction<Result>(work: () => Result): Result {
    return this.#use((sqlite) => {
      // SQLite would go on writing to a file that has no name any more.
      if (this.replaced) throw new Error('it was moved or replaced');
      return inTransaction(sqlite, work);
    });
  }

  /**
   * Checkpoints the write-ahead log while the disk has room, so that a stop on a full disk can still leave one file.
   */
  checkpoint(): void {
    this.#use((sqlite) => this.replaced || sqlite.exec('PRAGMA wal_checkpoint(PASSIVE)'));
  }

  /** Empties the write-ahead log, whose old pages still hold the data that has just been deleted. */
  truncateWal(): void {
    this.#use((sqlite) => sqlite.exec('PRAGMA wal_checkpoint(TRUNCATE)'));
  }

  /** Moves the write-ahead log into the file and removes it, unless another process has the file open. */
  close(): void {
    if (this.replaced) return;
    this.#use((sqlite) => {
      try {
        sqlite.exec('PRAGMA journal_mode = DELETE');
      } catch (error) {
        if (Object(error).code !== 'SQLITE_BUSY') throw error;
      }
    });
    this.#state = 'closed';
  }

  #use<Result>(work: (sqlite: Sqlite.Database) => Result): Result {
    if (this.#damage) throw this.#damage.error;
    try {
      return work(this.#connection());
    } catch (cause) {
      const error = asRecordsError(this.#file, cause);
      if (error.problem.kind === 'database_damaged') this.#damage ??= { error, files: this.#describeFiles() };
      throw error;
    }
  }

  #connection(): Sqlite.Database {
    if (this.#state === 'closed') throw new Error('the node is stopping');
    this.#sqlite ??= this.#connect();
    if (this.#state === 'new') {
      if ((this.#lastSeen?.size ?? 0) <= MAX_CHECKED_BYTES) checkPages(this.#file, this.#sqlite);
      this.#state = 'checked';
    }
    if (this.#state === 'checked') {
      this.#setUp(this.#sqlite);
      this.#state = 'open';
    }
    return this.#sqlite;
  }

  #connect(): Sqlite.Database {
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    checkNotEmptied(this.#file);
    closeSync(openSync(this.#file, 'a', 0o600));
    this.#lastSeen = statOf(this.#file);
    return new Sqlite(this.#file, { timeout: 10_000 });
  }

  #setUp(sqlite: Sqlite.Database): void {
    sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
    inTransaction(sqlite, () => {
      const { user_version: version } = Object(this.#prepare(sqlite, 'PRAGMA user_version').get([]));
      if (!version) sqlite.exec(SCHEMA);
      else if (version !== SCHEMA_VERSION) {
        const detail = `${this.#file} was written by a newer Trunkline.`;
        throw new RecordsError({ kind: 'database', detail, fix: 'Upgrade this one.' });
      }
    });
  }

  #describeFiles(): string {
    const files = [this.#file, `${this.#file}-wal`].map(statOf);
    return files.map((stats) => stats && [stats.ino, stats.size, stats.mtimeMs]).join(' ');
  }

  #prepare(sqlite: Sqlite.Database, sql: string): Sqlite.Statement<[Value[]]> {
    const statement = this.#statements.get(sql) ?? sqlite.prepare<[Value[]]>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

function statOf(file: string): Stats | undefined {
  try {
    return statSync(file);
  } catch {
    return undefined;
  }
}

/** libsql's own wrapper rolls back even if SQLite already has, as on a full disk, and that error hides the cause. */
function inTransaction<Result>(sqlite: Sqlite.Database, work: () => Result): Result {
  sqlite.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    sqlite.exec('COMMIT');
    return result;
  } finally {
    if (sqlite.inTransaction) sqlite.exec('ROLLBACK');
  }
}
