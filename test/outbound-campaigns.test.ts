import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { startDialling } from './support/outbound.ts';
import { startRedis } from './support/redis.ts';
import { withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const scenario = (name, body) => test.concurrent(name, withCleanUp(body), 90_000);
const agent = { greeting: 'Hello {{parameters.first_name}}.' };

scenario('a file is called through, and its results come back as text', async (own) => {
  const redis = own(await startRedis());
  const { cluster, carrier, pickedUp, post } = await startDialling(own, {
    callee: ({ to }) => (to === '+14155550101' ? 'busy' : 'answer'),
    config: { agent, redisUrl: redis.url },
  });
  const lines = [
    '\ufeffMay reminders;',
    'First Name;Phone',
    'Ada;415 555 0100',
    '=1+1;+1 415 555 0101',
    'Bo;4155550102',
    'Ada;(415) 555-0100',
    'Cy;212 555 0100',
  ];
  writeFileSync(join(cluster.folder, 'may list.csv'), lines.join('\r\n'));
  expect((await cluster.cli('do-not-call', 'add', '+1 415 555 0102')).stdout).toBe('Added: 1\n');
  expect((await post('/v1/calls', { to: '+1 415 555 0102' })).error).toMatch(/on the do-not-call list/);

  const start = [
    'campaign',
    'start',
    'may list.csv',
    '--hours',
    'any',
    '--country',
    'US',
    '--retries',
    '1',
    '--retry-after-ms',
    '1000',
  ];
  expect((await cluster.cli(...start)).stdout).toMatch(/^Campaign may-list is running. Of 5 rows/);
  const ada = await pickedUp('+14155550100');
  await until(async () => (await cluster.get(`/v1/calls/${ada.callId}`)).lastSaid.includes('Hello Ada.'));
  expect((await cluster.cli('campaign', 'pause', 'may-list')).stdout).toMatch(/is paused/);
  expect((await post('/v1/campaigns/may-list/resume')).state).toBe('running');
  expect((await cluster.request('DELETE', '/v1/campaigns/may-list')).status).toBe(409);
  await ada.hangUp();
  await until(async () => (await cluster.get('/v1/campaigns/may-list')).state === 'finished');
  expect((await cluster.cli(...start)).stderr).toMatch(/"may-list" exists/);
  expect(carrier.calls.map(({ to }) => to)).toEqual(['+14155550100', '+14155550101', '+14155550101']);

  const results = parse((await cluster.cli('campaign', 'results', 'may-list')).stdout, { bom: true, columns: true });
  expect(
    results.map(({ line, phone, outcome, attempts, first_name }) => [line, phone, outcome, attempts, first_name]),
  ).toEqual([
    ['3', "'+14155550100", 'answered', '1', 'Ada'],
    ['4', "'+14155550101", 'busy', '2', "'=1+1"],
    ['5', "'+14155550102", 'do_not_call', '0', 'Bo'],
    ['6', "'+14155550100", 'duplicate', '0', 'Ada'],
    ['7', "'+12125550100", 'not_allowed', '0', 'Cy'],
  ]);
  expect(results[0].call_id).toBe(ada.callId);
  expect((await cluster.cli('campaign', 'delete', 'may-list')).code).toBe(0);
  expect(await cluster.get('/v1/campaigns')).toEqual([]);

  await redis.stop({ keepData: true });
  expect(await post('/v1/calls', { to: '+14155550102' })).toMatchObject({ status: 503 });
  cluster.process.kill('SIGTERM');
  expect(await cluster.exited).toBe(0);
});

scenario('no number is dialled twice, however often the server is killed', async (own) => {
  const redis = own(await startRedis());
  const killAt = [15, 40];
  let rings = 0;
  const { cluster, carrier, post } = await startDialling(own, {
    // The worst moment: the carrier has the order, and the server has not heard so.
    callee() {
      if (killAt.includes(++rings)) cluster.signalAll('SIGKILL');
      return sleep(100, 'no_answer');
    },
    config: { agent, redisUrl: redis.url },
  });
  const rows = Array.from({ length: 60 }, (_, index) => ({ to: `+1415555${1000 + index}` }));
  await post('/v1/campaigns', { name: 'crash', hours: 'any', callsPerMinute: 1200, concurrency: 60 });
  await cluster.request('POST', '/v1/campaigns/crash/rows', { offset: 0, rows });
  await post('/v1/campaigns/crash/start');
  for (const _ of killAt) {
    expect(await cluster.exited).toBe('SIGKILL');
    await cluster.start();
  }

  await until(() => carrier.calls.some(({ to }) => to === rows.at(-1).to));
  const dialled = carrier.calls.map(({ to }) => to);
  expect(new Set(dialled).size).toBe(dialled.length);
  const results = parse(await (await cluster.request('GET', '/v1/campaigns/crash/results')).text(), {
    bom: true,
    columns: true,
  });
  expect(results.map(({ attempts }) => attempts)).toEqual(rows.map(() => '1'));
  // A row that a crash kept from its carrier is never reported as called.
  for (const { phone, outcome } of results)
    if (!dialled.includes(phone.slice(1))) expect(outcome).toMatch(/calling|unknown/);
});
