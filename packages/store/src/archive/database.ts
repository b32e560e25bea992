import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';

const SCHEMA_VERSION = 1;

// `entries` is the truth, and what nodes share. `calls`, `search` and `jobs` are indexes of it.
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

/** `records.db` in the data folder. Two processes may have it open, as when one replaces the other. */
export class Database {
  readonly #sqlite: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement<[Value[]]>>();

  constructor(dataDir: string) {
    const file = join(dataDir, 'records.db');
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    closeSync(openSync(file, 'a', 0o600));
    this.#sqlite = new Sqlite(file, { timeout: 10_000 });
    this.#sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
    this.transaction(() => {
      const version = this.first<{ user_version: number }>('PRAGMA user_version')?.user_version;
      if (!version) this.#sqlite.exec(SCHEMA);
      else if (version !== SCHEMA_VERSION)
        throw new Error(`${file} was written by a newer Trunkline. Upgrade this one.`);
    });
  }

  run(sql: string, ...values: Value[]): void {
    this.#prepare(sql).run(values);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepare(sql).all(values) as Row[];
  }

  first<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#prepare(sql).get(values) as Row | undefined;
  }

  transaction<Result>(work: () => Result): Result {
    return this.#sqlite.transaction(work).immediate();
  }

  /** The log holds old pages, and with them what has just been deleted. */
  wipeLog(): void {
    this.#sqlite.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  #prepare(sql: string): Sqlite.Statement<[Value[]]> {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare<[Value[]]>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
