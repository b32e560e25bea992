import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '@trunkline/database';
import { RecordStore } from '../../packages/records/src/store/record-store.ts';
import { storedRecord } from '../../packages/records/src/store/stored-record.ts';
import { startCluster } from '../../test/support/cluster.ts';
import { startPostgres } from '../../test/support/postgres.ts';
import { configFor, startProviders } from '../../test/support/rig.ts';
import { until } from '../../test/support/until.ts';
import { clinicRecord } from '../store/clinic-records.ts';
import { ownFolder } from './project.ts';
import { startServer } from './server.ts';
import { expectCount, medianMs, type Report, request, timed, trunkline } from './timing.ts';

const SIZES = [200, 10_000];
const BATCH = 200;
const PERIOD_MS = 28 * 86_400_000;
const AGENT = 'clinic-7-desk';
const REPORTS = {
  'A report by day': '/v1/reports',
  'A report by day and agent, in India': '/v1/reports?groupBy=day,agent&timeZone=Asia/Kolkata',
  'A report of topics': '/v1/reports/topics',
  'A comparison of variants': `/v1/agents/${AGENT}/variants/comparison`,
};

const linesIn = (folder: string, name: string) =>
  readFileSync(join(folder, name), 'latin1').split(name.endsWith('csv') ? '\r\n' : '\n').length - 1;

/** Resolves to one of the records. */
async function fillStore(dataDir: string, count: number) {
  const database = await Database.open({ dataDir });
  const store = new RecordStore(database);
  const endOf = (index: number) => Math.round(Date.now() - PERIOD_MS * (1 - index / count));
  for (let done = 0; done < count; done += BATCH)
    await store.write({
      records: Array.from({ length: BATCH }, (_, at) => storedRecord(clinicRecord(endOf(done + at)))),
    });
  const [newest] = (await store.calls.list({ limit: 1 })).items;
  await database.close();
  return newest;
}

export async function timeRecords(own, report: Report): Promise<void> {
  for (const count of SIZES) {
    const folder = ownFolder(own);
    const { id, from } = await fillStore(join(folder, 'data'), count);
    const server = await startServer(own, AGENT, { folder });
    const input = `${count} records`;
    const time = async (what: string, ...args: string[]) =>
      report(what, input, await timed(() => trunkline(folder, 'records', ...args)));
    for (const [what, path] of Object.entries(REPORTS))
      report(what, input, await medianMs(5, () => request(server, 'GET', path)));
    await time('records export, as JSON Lines', 'export', '-o', 'all.jsonl');
    expectCount('lines', linesIn(folder, 'all.jsonl'), count);
    await time('records export, as CSV', 'export', '-o', 'all.csv');
    await time('records export, three columns', 'export', '-o', 'few.csv', '--columns', 'id,from,outcome.reason');
    for (const name of ['all.csv', 'few.csv']) expectCount('rows', linesIn(folder, name), count + 1);
    await time('records save-test', 'save-test', id);
    await time('records erase', 'erase', from);
  }
}

/** The time runs from the start of `serve` until a node's own records are in PostgreSQL. */
export async function timeUpgrade(own, report: Report): Promise<void> {
  const [postgres, providers] = [own(await startPostgres()), own(await startProviders())];
  for (const count of SIZES) {
    const folder = ownFolder(own);
    await fillStore(join(folder, 'data'), count);
    const config = configFor(providers, { databaseUrl: await postgres.newDatabase() });
    const ms = await timed(async () => {
      const server = own(await startCluster(config, { folder }));
      await until(() => server.output.includes('has been imported'), 300_000);
    });
    await trunkline(folder, 'records', 'export', '-o', 'all.jsonl');
    expectCount('lines', linesIn(folder, 'all.jsonl'), count);
    report('serve, with the import of records.db', `${count} records`, ms);
  }
}
