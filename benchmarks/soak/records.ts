import pg from 'pg';
import { until } from '../../test/support/until.ts';

const STORED_WITHIN_MS = 45_000;

/** Waits for every call's record to reach the database, and says how many have not. */
export async function describeRecords(databaseUrl: string, callIds: readonly string[]): Promise<string> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  const countStored = async () => {
    const { rows } = await client.query('select count(*)::int as stored from calls where id = any($1)', [callIds]);
    return rows[0].stored;
  };
  try {
    await until(async () => (await countStored()) === callIds.length, STORED_WITHIN_MS).catch(() => {});
    return `Records in PostgreSQL: ${await countStored()} of ${callIds.length} calls`;
  } finally {
    await client.end();
  }
}
