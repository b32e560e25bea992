import { type Dialect, Kysely, sql } from 'kysely';
import { migrate } from './migrations/index.ts';
import { StorageError } from './problem.ts';
import type { Connection, DatabaseEngine, Tables } from './schema.ts';
import { sqliteDialect } from './sqlite/dialect.ts';
import { SqliteFile } from './sqlite/file.ts';
import { databasePath } from './sqlite/integrity.ts';

const PAGE_ROWS = 200;
const DEADLOCK_DETECTED = '40P01';

export interface DatabaseOptions {
  readonly dataDir: string;
  readonly databaseUrl?: string | undefined;
}

/**
 * The one store for all that must last: PostgreSQL if there is a URL, or else a SQLite file in the data folder. Each
 * query connects and migrates first, until that has succeeded once. A query rejects with a `StorageError` if the
 * database is at fault.
 */
export class Database {
  readonly engine: DatabaseEngine;
  readonly #name: string;
  readonly #connection: Connection;
  readonly #file: SqliteFile | undefined;
  #migrated: Promise<void> | undefined;

  private constructor(name: string, dialect: Dialect, file?: SqliteFile) {
    this.engine = file ? 'sqlite' : 'postgres';
    this.#name = name;
    this.#connection = new Kysely({ dialect });
    this.#file = file;
  }

  /** Loads the engine's driver, and connects to nothing yet. */
  static async open({ dataDir, databaseUrl }: DatabaseOptions): Promise<Database> {
    if (databaseUrl) {
      const { postgresDialect, postgresName } = await import('./postgres.ts');
      return new Database(postgresName(databaseUrl), postgresDialect(databaseUrl));
    }
    const file = new SqliteFile(dataDir);
    return new Database(databasePath(dataDir), sqliteDialect(file), file);
  }

  /** True once the SQLite file has changed in a way that only a new process can follow. */
  get replaced(): boolean {
    return this.#file?.replaced ?? false;
  }

  async query<Result>(work: (db: Connection) => Promise<Result>): Promise<Result> {
    this.#migrated ??= this.#migrate().catch((error) => {
      this.#migrated = undefined;
      throw error;
    });
    await this.#migrated;
    return work(this.#connection);
  }

  /**
   * SQLite runs one transaction at a time, so `work` must use only the connection that it is given. PostgreSQL runs
   * them side by side, at its default level, "read committed".
   */
  transaction<Result>(work: (db: Connection) => Promise<Result>): Promise<Result> {
    return this.query((db) => db.transaction().execute(work));
  }

  /** As `transaction`, for `work` that may run again. PostgreSQL ends a deadlock by undoing one side, and the other goes on. */
  async retryingTransaction<Result>(work: (db: Connection) => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await this.transaction(work);
      } catch (error) {
        if (Object(error).code !== DEADLOCK_DETECTED) throw error;
      }
    }
  }

  /** Reads a whole table in pages, in the order of `key`, which must be a unique column of text. */
  async *pages<Table extends keyof Tables>(table: Table, key: keyof Tables[Table] & string) {
    for (let after = ''; ; ) {
      const select = sql<Tables[Table]>`select * from ${sql.id(table)} where ${sql.id(key)} > ${after}
        order by ${sql.id(key)} limit ${PAGE_ROWS}`;
      const { rows } = await this.query((db) => select.execute(db));
      const last = rows.at(-1);
      if (!last) return;
      yield rows;
      after = String(last[key]);
    }
  }

  /**
   * Rejects if the database cannot be read. SQLite's write-ahead log is checkpointed too, while the disk has room, so
   * that a stop on a full disk can still leave one file.
   */
  async check(): Promise<void> {
    const statement = this.#file && !this.replaced ? sql`pragma wal_checkpoint(passive)` : sql`select 1`;
    await this.query((db) => statement.execute(db));
  }

  /** Rejects if the database cannot be written. */
  async testWrite(): Promise<void> {
    const note = { name: 'testedAt', value: String(Date.now()) };
    await this.query((db) =>
      db
        .insertInto('notes')
        .values(note)
        .onConflict((conflict) => conflict.column('name').doUpdateSet(note))
        .execute(),
    );
    await this.scrub();
  }

  /** Empties SQLite's write-ahead log, whose old pages still hold the data that has just been deleted. */
  async scrub(): Promise<void> {
    if (this.#file) await this.query((db) => sql`pragma wal_checkpoint(truncate)`.execute(db));
  }

  /** Leaves a SQLite database as one file, unless another process has it open. No query works after this. */
  async close(): Promise<void> {
    if (this.#file) this.#file.close();
    else await this.#connection.destroy();
  }

  async #migrate(): Promise<void> {
    if (await migrate(this.#connection, this.engine)) return;
    const detail = `${this.#name} was written by a newer Trunkline.`;
    throw new StorageError({ kind: 'database', detail, fix: 'Upgrade this one.' });
  }
}
