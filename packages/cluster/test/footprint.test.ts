import { startRedis, type TestRedis } from '../../../test/support/redis.ts';
import { until } from '../../../test/support/until.ts';
import { keys } from '../src/redis/keys.ts';
import { after, HUNG_UP, inParts, LOST, newCall, own, startNode, stopNodes } from './nodes.ts';

let redis: TestRedis;
beforeEach(async () => {
  redis = await startRedis();
});
afterEach(async () => {
  await stopNodes();
  await redis.close();
});

const stat = async (pattern: RegExp) => Number(pattern.exec(await redis.cli('info', 'everything'))[1]);

test('ended calls leave nothing in Redis once their tombstones and tokens have expired', async () => {
  const a = await startNode(redis.url, { tombstoneMs: 50 });
  const seats = [{ name: 'agent:default', max: 1000 }];
  const wholeCall = async () => {
    const info = newCall();
    await Promise.all([a.takeSeats(info.id, seats, 60_000), a.spendToken(info.id, 50)]);
    await a.takeSeats(info.id, seats);
    const call = inParts(after(await own(a, info), 'hello'), 'head', 'tail');
    await a.save(call, true);
    await a.finish(call, HUNG_UP);
  };
  await Promise.all(Array.from({ length: 200 }, wholeCall));
  const left = async () => (await redis.cli('keys', '*')).split('\n').sort();
  await until(async () => (await left()).length === 2);
  expect(await left()).toEqual([keys.leases, keys.statuses]);
});

test('a tombstone lasts two minutes, unless somebody may ask about its call later', async () => {
  const a = await startNode(redis.url);
  const minutesKept = async (call, ending = HUNG_UP) => {
    await a.finish(call, ending);
    return Math.ceil(Number(await redis.cli('ttl', keys.call(call.info.id))) / 60);
  };
  expect({
    plain: await minutesKept(await own(a)),
    outbound: await minutesKept(await own(a, { ...newCall(), direction: 'outbound' })),
    page: await minutesKept(await own(a, { ...newCall(), gateway: 'browser' }), { reason: 'silence_limit' }),
    lost: await minutesKept(await own(a), LOST),
    reconnected: await minutesKept(await own(a, (await own(a)).info)),
  }).toEqual({ plain: 2, outbound: 10, page: 60, lost: 60, reconnected: 60 });
});

test('a save sends no head that Redis has, and never leaves a tail beside the wrong head', async () => {
  const [a, b] = [await startNode(redis.url), await startNode(redis.url)];
  a.fallSilent();
  b.fallSilent();
  const call = await own(a);
  const head = 'h'.repeat(20_000);
  await a.save(inParts(call, head, '1'));
  const before = await stat(/total_net_input_bytes:(\d+)/);
  await a.save(inParts(call, head, '2'));
  expect((await stat(/total_net_input_bytes:(\d+)/)) - before).toBeLessThan(5_000);

  // A replica that takes over may lack the latest head.
  await redis.cli('hset', keys.call(call.info.id), 'head', 'older', 'headId', 0);
  await a.save(inParts(call, head, '3'));
  expect((await own(b, call.info)).checkpoint).toBe(`${head}3`);
});
