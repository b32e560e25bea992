import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../../test/support/until.ts';
import { after, HUNG_UP, inParts, LOST, newCall, own, said, startNode, stopNodes, untilAbandoned } from './nodes.ts';
import { cluster, type Setup, sentinel, single, tls } from './redis-setups.ts';

const alone = async () => undefined;
const limit = (max) => ({ name: `agent:${randomUUID()}`, max });

afterEach(stopNodes);

describe.each(Object.entries({ alone, single, tls, sentinel, cluster }))('%s', (name, start) => {
  let setup: Setup | undefined;
  const node = (options = {}) => startNode(setup?.config, options);
  beforeAll(async () => {
    setup = await start();
  });
  afterAll(() => setup?.close());

  test('a token works once, until it expires', async () => {
    const a = await node();
    const [lasting, brief] = [randomUUID(), randomUUID()];
    expect(await Promise.all([a.spendToken(lasting, 60_000), a.spendToken(lasting, 60_000)])).toEqual([true, false]);
    await a.spendToken(brief, 30);
    await until(() => a.spendToken(brief, 30));
    expect(a.healthy).toBe(true);
  });

  test('a burst takes exactly the seats there are', async () => {
    const a = await node();
    const seats = [limit(10)];
    const taken = await Promise.all(Array.from({ length: 50 }, (_, i) => a.takeSeats(`call ${i}`, seats)));
    expect(taken.filter(Boolean)).toHaveLength(10);
  });

  test('seats are taken all or none, and once a call', async () => {
    const a = await node();
    const [wide, narrow] = [limit(2), limit(1)];
    expect(await a.takeSeats('first', [wide, narrow], 60_000)).toBe(true);
    expect(await a.takeSeats('first', [wide, narrow])).toBe(true);
    expect(await a.takeSeats('second', [wide, narrow])).toBe(false);
    expect(await a.takeSeats('third', [wide])).toBe(true);
  });

  test('a held seat lapses, but never shortens a leased one', async () => {
    const a = await node();
    const [leased, held] = [limit(1), limit(1)];
    await a.takeSeats('first', [leased]);
    await a.takeSeats('first', [leased, held], 30);
    await until(() => a.takeSeats('second', [held]));
    expect(await a.takeSeats('second', [leased])).toBe(false);
  });

  test('finishing frees the seats, and nothing brings the call back', async () => {
    const a = await node();
    const seats = [limit(1)];
    const call = await own(a);
    await a.takeSeats(call.info.id, seats);
    expect(await a.status(call.info.id)).toEqual({ state: 'live', call: { ...call.info, node: a.id } });
    expect(await a.liveCalls()).toEqual([{ ...call.info, node: a.id }]);

    expect(await a.finish(call, HUNG_UP)).toBe(true);
    expect(await a.takeSeats('next', seats)).toBe(true);
    expect(await a.liveCalls()).toEqual([]);
    expect(await a.status(call.info.id)).toEqual({ state: 'ended', ending: HUNG_UP });
    expect(await a.claim(call.info)).toEqual({ state: 'ended', ending: HUNG_UP });
    expect([await a.save(call), await a.reclaim(call), await a.finish(call, HUNG_UP)]).toEqual([false, false, false]);
  });

  test('a second claim gets the history and fences the first', async () => {
    const a = await node();
    const info = newCall();
    expect(await a.status(info.id)).toEqual({ state: 'unknown' });
    expect(await a.claim(info)).toEqual({ state: 'owned', known: false, call: { info, epoch: 1, events: [] } });
    const first = after({ info, epoch: 1, events: [] }, 'hello');
    expect(await a.save(first)).toBe(true);
    expect(await a.claim(info)).toEqual({ state: 'owned', known: true, call: { ...first, epoch: 2 } });
    expect([await a.save(first), await a.reclaim(first), await a.finish(first, HUNG_UP)]).toEqual([
      false,
      false,
      false,
    ]);
    expect(a.commands).toEqual([]);
  });

  test('a call that was let go, and never claimed, comes back for its record', async () => {
    const a = await node({ abandonedAfterMs: 200 });
    const [lost, kept] = [after(await own(a), 'hello'), await own(a)];
    await a.save(lost);
    a.disown(lost.info.id);
    expect(await untilAbandoned(a, lost)).toEqual({ ...lost, epoch: 2 });
    expect(await a.save(kept)).toBe(true);
  });

  test('a node hears its own commands, and an unknown node hears none', async () => {
    const a = await node();
    const command = { type: 'hang_up', callId: 'x' } as const;
    expect([await a.send(a.id, command), await a.send('nobody', command)]).toEqual([true, false]);
    expect(a.commands).toEqual([command]);
  });

  if (name === 'alone') return;

  test('nodes share tokens, seats and commands, and see each other come and go', async () => {
    const [a, b] = [await node(), await node()];
    await until(() => a.peers().length > 0);
    expect(a.peers()).toEqual([{ id: b.id, draining: false, calls: 0, freeSeats: 10 }]);

    const token = randomUUID();
    expect([await a.spendToken(token, 60_000), await b.spendToken(token, 60_000)]).toEqual([true, false]);
    const seats = [limit(7)];
    const taken = await Promise.all(
      Array.from({ length: 40 }, (_, i) => (i % 2 ? a : b).takeSeats(`call ${i}`, seats)),
    );
    expect(taken.filter(Boolean)).toHaveLength(7);

    const command = { type: 'hang_up', callId: 'x' } as const;
    expect(await a.send(b.id, command)).toBe(true);
    expect(await until(() => b.commands[0])).toEqual(command);

    b.fallSilent();
    await b.close();
    await until(() => a.peers().length === 0);
  });

  test('a call moves with its history and its seat, and keeps one owner', async () => {
    const [a, b] = [await node(), await node()];
    const seats = [limit(1)];
    const started = after(await own(a), 'one');
    const { info } = started;
    const old = after(started, '두 번째');
    await Promise.all([a.takeSeats(info.id, seats), a.save(started), a.save(old), a.save(old)]);

    expect(await b.takeSeats(info.id, seats)).toBe(true);
    const moved = await own(b, info);
    expect(moved).toEqual({ info, epoch: 2, checkpoint: 'after 두 번째', events: [said('one'), said('두 번째')] });
    expect(await a.save(after(old, 'late'))).toBe(false);
    expect(await until(() => a.commands[0])).toEqual({ type: 'evict', callId: info.id, epoch: 2 });
    expect(await a.finish(old, HUNG_UP)).toBe(false);
    expect(await a.takeSeats('another', seats)).toBe(false);
    expect(await a.liveCalls()).toEqual([{ ...info, node: b.id }]);

    await b.save(after(moved, 'three'));
    expect((await own(a, info)).events).toEqual([said('one'), said('두 번째'), said('three')]);
  });

  test('a checkpoint in parts reaches each next owner whole, and a routine save is fenced too', async () => {
    const [a, b] = [await node(), await node()];
    const call = await own(a);
    for (const [head, tail] of ['a1', 'a2', 'b3', 'b4']) await a.save(inParts(call, head, tail), true);
    const moved = await own(b, call.info);
    expect(moved.checkpoint).toBe('b4');
    expect(await a.save(inParts(call, 'b', '5'), true)).toBe(false);
    await b.save(inParts(moved, 'c', '6'));
    const back = await own(a, call.info);
    await a.save({ ...back, checkpoint: 'whole' });
    expect([back.checkpoint, (await own(b, call.info)).checkpoint]).toEqual(['c6', 'whole']);
  });

  test('a claim says how long the last owner has been silent', async () => {
    const [a, b] = [await node(), await node()];
    const { info } = await own(a);
    a.fallSilent();
    await a.liveCalls();
    await sleep(200);
    expect((await b.claim(info)).ownerSilentMs).toBeGreaterThan(150);
  });

  test("a dead node's seats are freed, and one other node takes each of its calls", async () => {
    const quick = { leaseMs: 300, abandonedAfterMs: 600 };
    const [a, b, c] = [await node(), await node(quick), await node(quick)];
    const seats = [limit(1)];
    const call = after(await own(a), 'hello');
    await Promise.all([a.takeSeats(call.info.id, seats), a.save(call)]);
    a.fallSilent();

    await until(() => b.takeSeats('next', seats));
    const adopted = await until(async () => {
      const calls = (await Promise.all([b.claimAbandoned(), c.claimAbandoned()])).flat();
      const ours = calls.filter(({ info }) => info.id === call.info.id);
      return ours.length > 0 ? ours : undefined;
    });
    expect(adopted).toEqual([{ ...call, epoch: 2 }]);
    expect(await a.save(call)).toBe(false);
  });

  test('a call that was presumed lost goes on once its worker is heard from, and can still move', async () => {
    const [crashed, b] = [await node(), await node({ leaseMs: 300, abandonedAfterMs: 600 })];
    const call = after(await own(crashed), 'hello');
    await crashed.save(call);
    crashed.fallSilent();
    await b.finish(await untilAbandoned(b, call), LOST);
    expect(await b.status(call.info.id)).toEqual({ state: 'ended', ending: LOST });

    const next = await node({ id: crashed.id });
    const later = after(call, 'still here');
    expect([await next.reclaim(call), await next.save(later)]).toEqual([true, true]);
    expect(await b.status(call.info.id)).toMatchObject({ state: 'live', call: { node: crashed.id } });
    expect(await own(b, call.info)).toEqual({ ...later, epoch: 4 });
    expect(await (await node({ id: crashed.id })).reclaim(later)).toBe(false);
  });

  test('a new dispatcher takes up the calls of the last, unless they have moved', async () => {
    const [crashed, b] = [await node(), await node()];
    const [stayed, moved] = [after(await own(crashed), 'hello'), await own(crashed)];
    crashed.fallSilent();
    await own(b, moved.info);

    const next = await node({ id: crashed.id });
    expect([await next.reclaim(stayed), await next.reclaim(moved)]).toEqual([true, false]);
    expect((await b.liveCalls()).filter(({ node }) => node === crashed.id)).toEqual([
      { ...stayed.info, node: crashed.id },
    ]);
    expect(await own(b, stayed.info)).toEqual({ ...stayed, epoch: 2 });
  });
});
