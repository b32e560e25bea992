import { randomInt } from 'node:crypto';
import { coversTenant } from '@trunkline/core';
import type { Connection, Database } from '@trunkline/database';
import type { CallRecord } from '../record.ts';
import { type CallFigures, figuresOf } from '../reports/call-figures.ts';
import type { Page, RecordOverview, RecordQuery } from '../service.ts';
import { tenantTerm, termsOf, termsWanted } from './filter-terms.ts';
import type { FoundCall, FullText } from './full-text.ts';
import { postgresFullText } from './full-text-postgres.ts';
import { sqliteFullText } from './full-text-sqlite.ts';
import { pageOf, readCursor } from './paging.ts';
import { type ParsedSearch, parseSearch, searchText } from './search-text.ts';

const POSITIONS_PER_MS = 1_000;

const positionAt = (time: number) => Math.min(Math.round(time) * POSITIONS_PER_MS, Number.MAX_SAFE_INTEGER);
const anyOf = (terms: readonly string[]): ParsedSearch => terms.map((text) => [{ text, prefix: false }]);

/** Lists and searches calls. A call's position is its end time in microseconds, so both tables are in list order. */
export class CallIndex {
  readonly #database: Database;
  readonly #fullText: FullText;

  constructor(database: Database) {
    this.#database = database;
    this.#fullText = { sqlite: sqliteFullText, postgres: postgresFullText }[database.engine];
  }

  /** Adds records that are not in the index. Resolves to their figures. */
  async add(db: Connection, records: readonly CallRecord[]): Promise<CallFigures[]> {
    // The microsecond is drawn at random, so that two nodes seldom want the same. A call that loses takes the next.
    const calls = records.map((record) => ({
      record,
      figures: figuresOf(record),
      position: positionAt(record.endedAt) + randomInt(POSITIONS_PER_MS / 2),
    }));
    for (let waiting = calls; waiting.length > 0; ) {
      // In this order, two transactions seldom wait for each other.
      waiting.sort((a, b) => a.position - b.position);
      const tried = new Map(waiting.map((call) => [call.position, call]));
      const inserted = await db
        .insertInto('calls')
        .values(
          [...tried.values()].map(({ record, figures, position }) => ({ position, ...columnsOf(record, figures) })),
        )
        .onConflict((conflict) => conflict.column('position').doNothing())
        .returning('position')
        .execute();
      const placed = new Set(inserted.flatMap(({ position }) => tried.get(position) ?? []));
      const texts = [...placed].map(({ record, position }) => ({
        rowid: position,
        text: this.#fullText.document(searchText(record), termsOf(record)),
      }));
      if (texts.length > 0) await db.insertInto('search').values(texts).execute();
      waiting = waiting.filter((call) => !placed.has(call));
      for (const call of waiting) call.position++;
    }
    return calls.map(({ figures }) => figures);
  }

  /** Resolves to the figures that the calls were added with. */
  async remove(db: Connection, callIds: readonly string[]): Promise<CallFigures[]> {
    if (callIds.length === 0) return [];
    const removed = await db
      .deleteFrom('calls')
      .where('id', 'in', callIds)
      .returning(['position', 'figures'])
      .execute();
    const positions = removed.map(({ position }) => position);
    if (positions.length > 0) await db.deleteFrom('search').where('rowid', 'in', positions).execute();
    return removed.map(({ figures }) => JSON.parse(figures));
  }

  /** A query for the ids of one tenant's calls, oldest first. An empty tenant means the calls that have none. */
  endedBefore(db: Connection, tenant: string, time: number) {
    const calls = db.selectFrom('calls').select('id').where('tenant', '=', tenant);
    return calls.where('position', '<', positionAt(time)).orderBy('position');
  }

  /** `anyTerm` narrows the list to the calls that have one of these filter terms. */
  async list(query: RecordQuery, anyTerm?: readonly string[]): Promise<Page<RecordOverview>> {
    const { search = '', tenants, since = 0, until = Number.POSITIVE_INFINITY, cursor, limit } = query;
    const atLeast = positionAt(since);
    const below = Math.min(readCursor(cursor).below, positionAt(until));
    const terms = [...(await termsWanted(query)), ...(anyTerm ? [anyTerm] : [])];
    const conditions = [...parseSearch(search), ...terms.map(anyOf)];
    // The table's own index gives one tenant's calls in order, but not those of several.
    if (tenants && (conditions.length > 0 || tenants.length !== 1)) conditions.push(anyOf(tenants.map(tenantTerm)));

    const fetch = async (count: number): Promise<FoundCall[]> => {
      if (conditions.some(({ length }) => length === 0)) return [];
      if (conditions.length > 0) return this.#fullText.find(this.#database, { conditions, atLeast, below, count });
      return this.#database.query((db) => {
        const calls = db.selectFrom('calls').select(['position', 'overview']).orderBy('position', 'desc').limit(count);
        const inRange = calls.where('position', '>=', atLeast).where('position', '<', below);
        return (tenants ? inRange.where('tenant', 'in', tenants) : inRange).execute();
      });
    };
    const page = await pageOf(limit, fetch, ({ position, overview }) => ({ item: overview, cursor: String(position) }));
    const items: RecordOverview[] = page.items.filter((json) => json !== undefined).map((json) => JSON.parse(json));
    // A term is only a hash, and what a tenant may see does not rest on that alone.
    return { ...page, items: items.filter(({ tenant }) => coversTenant(tenants, tenant)) };
  }
}

function columnsOf(record: CallRecord, figures: CallFigures) {
  const { transcript, timings, tools, usage, events, knowledge, callState, ...overview } = record;
  const { id, tenant = '', endReason } = record;
  return { id, tenant, endReason, overview: JSON.stringify(overview), figures: JSON.stringify(figures) };
}
