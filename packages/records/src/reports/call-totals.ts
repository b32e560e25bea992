import type { Connection, Database, DatabaseEngine } from '@trunkline/database';
import { CompiledQuery } from 'kysely';
import { type CallFigures, MEASURES } from './call-figures.ts';
import { DAY_SPAN_MS, periodStart, SPANS_MS } from './periods.ts';

/** SQLite keeps a prepared statement for each number of rows, and a statement with thousands of values is large. */
const VALUES_PER_STATEMENT = 3_000;
const SERIES = ['span', 'start', 'tenant', 'agents'];

export type TotalsTable = 'call_totals' | 'outcome_totals' | 'topic_totals';

/** The amounts to add to the rows of one table. */
class Differences {
  readonly #table: TotalsTable;
  readonly #key: readonly string[];
  readonly #measures: readonly string[];
  readonly #rows = new Map<string, { key: (string | number)[]; amounts: Record<string, number> }>();

  constructor(table: TotalsTable, key: readonly string[], measures: readonly string[]) {
    this.#table = table;
    this.#key = key;
    this.#measures = measures;
  }

  add(key: (string | number)[], amounts: CallFigures['measures'], sign: number): void {
    const id = key.join('\0');
    const row = this.#rows.get(id) ?? { key, amounts: {} };
    this.#rows.set(id, row);
    for (const [name, amount = 0] of Object.entries(amounts))
      row.amounts[name] = (row.amounts[name] ?? 0) + sign * amount;
  }

  async write(db: Connection, engine: DatabaseEngine): Promise<void> {
    // Every node locks rows in the same order, so that two transactions cannot deadlock.
    const changed = [...this.#rows]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, row]) => row)
      .filter(({ amounts }) => Object.values(amounts).some(Boolean));
    const size = Math.floor(VALUES_PER_STATEMENT / (this.#key.length + this.#measures.length));
    for (let first = 0; first < changed.length; first += size) {
      const rows = changed.slice(first, first + size);
      const values: (string | number)[] = [];
      for (const { key, amounts } of rows) values.push(...key, ...this.#measures.map((name) => amounts[name] ?? 0));
      await db.executeQuery(CompiledQuery.raw(this.#upsert(rows.length, engine), values));
    }
    const starts = new Set(changed.flatMap(({ key, amounts }) => ((amounts.calls ?? 0) < 0 ? Number(key[1]) : [])));
    if (starts.size === 0) return;
    const emptied = db.deleteFrom(this.#table).where('span', 'in', SPANS_MS).where('calls', '=', 0);
    await emptied.where('start', 'in', [...starts]).execute();
  }

  /** The statement is written as text, because Kysely is slow to build one with thousands of values. */
  #upsert(rowCount: number, engine: DatabaseEngine): string {
    const columns = [...this.#key, ...this.#measures];
    const names = (list: readonly string[]) => list.map((name) => `"${name}"`).join(', ');
    const placeholders = (row: number) =>
      columns.map((_, at) => (engine === 'sqlite' ? '?' : `$${row * columns.length + at + 1}`)).join(', ');
    const rows = Array.from({ length: rowCount }, (_, row) => `(${placeholders(row)})`);
    const sums = this.#measures.map((name) => `"${name}" = old."${name}" + excluded."${name}"`);
    return `insert into "${this.#table}" as old (${names(columns)}) values ${rows.join(', ')}
      on conflict (${names(this.#key)}) do update set ${sums.join(', ')}`;
  }
}

/** Keeps running totals of the calls that are stored, so that a report reads a few rows a day, however many calls. */
export class CallTotals {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Call this once in a transaction, at its end. */
  async change(db: Connection, added: readonly CallFigures[], removed: readonly CallFigures[]): Promise<void> {
    const calls = new Differences('call_totals', SERIES, MEASURES);
    const outcomes = new Differences('outcome_totals', [...SERIES, 'field', 'value'], ['calls']);
    const topics = new Differences('topic_totals', [...SERIES, 'kind', 'key', 'wording'], ['calls']);
    const count = (figures: CallFigures, sign: number) => {
      const agents = JSON.stringify(figures.agents);
      for (const span of SPANS_MS) {
        const series = [span, periodStart(figures.endedAt, span), figures.tenant, agents];
        calls.add(series, figures.measures, sign);
        for (const outcome of figures.outcomes) outcomes.add([...series, ...outcome], { calls: 1 }, sign);
        for (const topic of figures.topics ?? []) topics.add([...series, ...topic], { calls: 1 }, sign);
      }
    };
    for (const figures of added) count(figures, 1);
    for (const figures of removed) count(figures, -1);
    for (const differences of [calls, outcomes, topics]) await differences.write(db, this.#database.engine);
  }

  /** Each tenant that has calls, and the start of the first UTC day on which one ended. */
  firstDays(): Promise<{ tenant: string; start: number }[]> {
    return this.#database.query((db) =>
      db
        .selectFrom('call_totals')
        .select(({ fn }) => ['tenant', fn.min('start').as('start')])
        .where('span', '=', DAY_SPAN_MS)
        .groupBy('tenant')
        .execute(),
    );
  }
}
