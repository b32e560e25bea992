// One server, used as an operator would. The tests run in order.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Outbox } from '@trunkline/records';
import { parse } from 'csv-parse/sync';
import { recordOf } from '../packages/records/test/jobs-node.ts';
import { startCluster } from './support/cluster.ts';
import { ask, configFor, startProviders } from './support/rig.ts';
import { until } from './support/until.ts';

const PERSON = '+442079460123';
const FORMULA = '=HYPERLINK("http://example.com","x");\n@SUM(1)';
const AGENTS = `export default ({ agents: { default: base }, ...config }) => ({
  ...config,
  agents: {
    default: () => 'desk',
    desk: { ...base, routes: { bill: { pattern: /Question/, say: 'One moment.', handOff: 'billing' } } },
    billing: {
      ...base,
      outcome: { type: 'object', properties: { reason: { enum: ['bill'] }, name: { type: 'string' } } },
    },
  },
});`;
let providers;
let cluster;
let data;

beforeAll(async () => {
  providers = await startProviders({ reply: () => '{"reason": "bill", "name": "Ada"}' });
  cluster = await startCluster(configFor(providers, { records: { recording: true } }), { code: AGENTS });
  data = join(cluster.folder, 'data');
});

afterAll(() => Promise.all([cluster?.close(), providers?.close()]));

test('a record and a report name the agents that had the call', async () => {
  const caller = await cluster.dial({ from: PERSON });
  await ask(caller);
  await until(async () =>
    (await cluster.get(`/v1/calls/${caller.callId}`)).events.some(({ type }) => type === 'handed_off'),
  );
  await caller.hangUp();
  const record = await until(async () => (await cluster.get('/v1/records?outcome.reason=bill')).items[0]);
  expect(record).toMatchObject({ agent: 'default', agents: ['desk', 'billing'] });
  const { rows, total } = await cluster.get('/v1/reports?groupBy=agent&timeZone=Asia/Kolkata');
  expect(rows.map(({ agent }) => agent)).toEqual(['billing', 'desk']);
  expect(total).toMatchObject({ calls: 1, contained: 1, response: { turns: 1 } });
  expect(total.outcomes).toEqual({ name: { calls: 1 }, reason: { calls: 1, values: { bill: 1 } } });
});

test("an export has every page, and callers' text stays text", async () => {
  const changes = { tenant: 'elm', outcome: { said: FORMULA, paid: false, balance: -5 } };
  await Promise.all(Array.from({ length: 210 }, () => new Outbox(data).put(recordOf('café', changes))));
  const file = join(cluster.folder, 'calls.csv');
  const columns = 'id,outcome.said,outcome.paid,outcome.balance,transcript';
  const exported = await cluster.cli('records', 'export', '--tenant', 'elm', '--columns', columns, '-o', file);
  expect(exported).toMatchObject({ code: 0, stderr: '' });
  const [header, ...rows] = parse(readFileSync(file), { bom: true });
  expect([header.join(), new Set(rows.map(([id]) => id)).size]).toEqual([columns, 210]);
  expect(rows[0].slice(1)).toEqual([`'${FORMULA}`, 'false', '-5', 'caller: café']);
  const lines = await (await cluster.request('GET', '/v1/records/export?format=jsonl&outcome.paid=false')).text();
  expect(lines.trim().split('\n').map(JSON.parse)).toMatchObject(Array(210).fill(changes));
});

test('a column exported alone is as it is among all the others', async () => {
  const changes = { tenant: 'ash', outcome: { paid: true }, parameters: { vip: 'yes' }, summary: 'A booking.' };
  await new Outbox(data).put(recordOf('hello', changes));
  const exported = async (columns) => {
    const response = await cluster.request('GET', `/v1/records/export?tenant=ash&columns=${columns}`);
    return parse(await response.text(), { bom: true, columns: true });
  };
  const [whole] = await exported('');
  expect(whole).toMatchObject({ transcript: 'caller: hello', summary: 'A booking.' });
  for (const [column, value] of Object.entries(whole)) expect(await exported(column)).toEqual([{ [column]: value }]);
});

test.each([
  ['records?since=yesterday', 'since must be a date'],
  ['records?since=2027-02-30', 'since must be a date'],
  ['records?since=2027-02-02&until=2027-02-01', 'before until'],
  ['records?tennant=elm', 'no filter "tennant"'],
  ['records/export?columns=id,caller', 'no column "caller"'],
  ['reports?timeZone=London', 'IANA'],
  ['reports?groupBy=year', 'tenant, agent, variant'],
  ['reports?since=2020-01-01&until=2027-01-01', '366 days'],
])('%s is refused', async (path, reason) => {
  const response = await cluster.request('GET', `/v1/${path}`);
  expect([response.status, (await response.json()).error]).toEqual([400, expect.stringContaining(reason)]);
});

test('an erasure leaves nothing of a number, even of its live call', async () => {
  const caller = await cluster.dial({ from: PERSON });
  await ask(caller);
  const erased = await cluster.cli('records', 'erase', '020 7946 0123', '--country', 'GB');
  expect(erased.stdout).toContain('Records erased: 1.');
  await caller.hangUp();
  await until(async () => (await cluster.get('/v1/calls')).length === 0);
  await until(() => ['recordings', 'outbox'].every((folder) => readdirSync(join(data, folder)).length === 0));
  expect((await cluster.get(`/v1/records?number=${PERSON}`)).items).toEqual([]);
  expect((await cluster.get('/v1/reports')).total.calls).toBe(211);
  for (const file of readdirSync(data).filter((name) => name.startsWith('records.db')))
    expect([file, readFileSync(join(data, file)).includes('79460123')]).toEqual([file, false]);
});
