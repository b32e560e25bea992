import { setTimeout as sleep } from 'node:timers/promises';
import { startRedis } from '../../../test/support/redis.ts';
import { until } from '../../../test/support/until.ts';
import { RedisLink } from '../../cluster/src/redis/link.ts';
import { mayCall } from '../src/calling-hours.ts';
import { campaignPlan, OutboundError } from '../src/campaign.ts';
import { CampaignRepository } from '../src/repository.ts';
import { runTick } from '../src/tick.ts';

let redis;
let link;
let campaigns = 0;

beforeAll(async () => {
  redis = await startRedis();
  link = await RedisLink.open(redis.url, console, 10_000);
});

afterAll(async () => {
  link.close();
  await redis.close();
});

const rowsOf = (length) => Array.from({ length }, (_, index) => ({ to: `+1415555${1000 + index}`, parameters: {} }));
const ended = (reason) => ({ state: 'ended', ending: { reason } });

async function start(settings, rows, status = { state: 'live' }) {
  const plan = campaignPlan.parse({ name: `c${campaigns++}`, hours: 'any', callsPerMinute: 6000, ...settings });
  const repository = new CampaignRepository(link, plan.name);
  await repository.create(plan);
  await repository.append(0, rows, () => true);
  await repository.transition(['loading'], 'running');
  const dialled = [];
  const dialler = {
    hasRoom: true,
    reportWithinMs: 0,
    dial: async ({ to }) => dialled.push(to),
    status: async () => status,
  };
  const round = () => runTick(repository, dialler);
  return { repository, dialler, dialled, round, counts: async () => (await repository.progress()).counts };
}

test('rounds that overlap keep to the concurrency, and a cancelled campaign lets its calls end', async () => {
  const { repository, dialler, dialled, round, counts } = await start({ concurrency: 3 }, rowsOf(10));
  await until(async () => (await Promise.all([round(), round(), round()])) && dialled.length >= 3);
  await round();
  expect(await counts()).toEqual({ calling: 3, waiting: 7 });
  await repository.transition(['running'], 'cancelled');
  expect(await round()).toBe(false);
  dialler.status = async () => ended('voicemail');
  await Promise.all([round(), round()]);
  expect(await round()).toBe(true);
  expect(await counts()).toEqual({ voicemail: 3, cancelled: 7 });
  expect(dialled).toHaveLength(3);
});

test('calls are never closer together than the pace', async () => {
  const { repository, dialled, round } = await start({ callsPerMinute: 600 }, rowsOf(6));
  await until(async () => (await Promise.all([round(), round()])) && dialled.length === 6);
  const times = (await repository.results(0, 6)).map(({ dialledAt }) => dialledAt);
  for (let i = 1; i < times.length; i++) expect(times[i] - times[i - 1]).toBeGreaterThanOrEqual(100);
});

test.each([{ state: 'unknown' }, ended('dial_unconfirmed')])(
  'a call that may have rung is not retried: %j',
  async (status) => {
    const { dialled, round, counts } = await start({ retries: 3 }, rowsOf(1), status);
    await until(round);
    expect([dialled.length, await counts()]).toEqual([1, { unknown: 1 }]);
  },
);

test('a refused row is put back, and the campaign pauses itself rather than use up its list', async () => {
  const { repository, dialler, dialled, round } = await start({}, rowsOf(100), ended('dial_failed'));
  const { dial } = dialler;
  dialler.dial = () => Promise.reject(new OutboundError('invalid', 'There is no agent.'));
  await round();
  expect(await repository.progress()).toMatchObject({
    state: 'paused',
    problem: 'There is no agent.',
    counts: { waiting: 100 },
  });
  expect((await repository.results(0, 1))[0].attempts).toBeUndefined();
  dialler.dial = dial;
  await repository.transition(['paused'], 'running');
  await until(async () => !(await round()) && (await repository.header()).state === 'paused');
  expect(dialled.length).toBeLessThanOrEqual(30);
});

test("only rows inside their own zone's hours are called", async () => {
  // Twelve hours apart, so that one is in its morning. Neither is about to leave its half of the day.
  if (Date.now() % 3_600_000 > 3_596_000) await sleep(4000);
  const rows = rowsOf(2).map((row, index) => ({ ...row, timeZone: ['UTC', 'Etc/GMT-12'][index] }));
  const { dialled, round } = await start({ hours: { from: '00:00', to: '12:00' } }, rows);
  await round();
  await round();
  expect(dialled).toEqual([rows[new Date().getUTCHours() < 12 ? 0 : 1].to]);
}, 20_000);

test.each([
  ['2026-03-06T13:59Z', false],
  ['2026-03-06T14:00Z', true],
  ['2026-03-06T22:00Z', false],
  ['2026-03-07T15:00Z', false],
  ['2026-03-09T13:00Z', true],
])('New York office hours at %s, around the change to summer time: %s', (time, open) => {
  expect(mayCall({ from: '09:00', to: '17:00', days: ['mon', 'fri'] }, 'America/New_York', Date.parse(time))).toBe(
    open,
  );
});

test("a later release's campaign is left alone", async () => {
  const { repository, dialled, round } = await start({}, rowsOf(1));
  await link.redis.hset(`trunkline:v1:{campaigns}:campaign:${repository.name}:head`, 'version', 2);
  await expect(round()).rejects.toThrow(/later release/);
  expect(dialled).toEqual([]);
});
