import { startCluster } from './support/cluster.ts';
import { freePort } from './support/ports.ts';
import { startPostgres } from './support/postgres.ts';
import { startReceiver } from './support/receiver.ts';
import { startRedis } from './support/redis.ts';
import { ask, configFor, dial, lastHistory, spoken, startProviders, untilSaid, withCleanUp } from './support/rig.ts';
import { startTwoNodes } from './support/two-nodes.ts';
import { until } from './support/until.ts';

async function startTalking(own, config) {
  const providers = own(await startProviders({ transcript: () => 'A question.' }));
  const receiver = own(await startReceiver());
  const cluster = await startTwoNodes(own, configFor(providers, { records: receiver.config, ...config }));
  const caller = await dial(own, cluster);
  const answeredMs = performance.now();
  await ask(caller);
  const [owner, other] = await cluster.ownerFirst(caller);
  await untilSaid(owner, caller, 'Certainly.');
  return { providers, receiver, cluster, caller, answeredMs, owner, other };
}

async function expectResumed({ cluster, caller, other, providers }) {
  await caller.until(() => caller.reconnects > 0 && caller.connected, { timeoutMs: 40_000 });
  await ask(caller);
  expect(await cluster.callsOn(other)).toEqual([caller.callId]);
  expect(lastHistory(providers)).toEqual(['A question.', 'Certainly.', 'A question.']);
}

async function expectOneWholeRecord({ caller, other, receiver }, between = []) {
  await untilSaid(other, caller, 'Certainly.', 2);
  await caller.hangUp();
  expect(spoken(await other.record(caller.callId), 'agent_said')).toEqual(['Certainly.', ...between, 'Certainly.']);
  await until(() => receiver.records.length > 0);
  expect(receiver.records).toMatchObject([{ id: caller.callId, endReason: 'caller_hung_up' }]);
}

test.concurrent(
  'when a node is killed, its call resumes on the other',
  withCleanUp(async (own) => {
    const talk = await startTalking(own);
    talk.owner.signalAll('SIGKILL');
    await expectResumed(talk);
    await expectOneWholeRecord(talk);
  }),
);

test.concurrent(
  "a frozen node's caller is asked to repeat, and the node that wakes gives up the call and writes no second record",
  withCleanUp(async (own) => {
    const talk = await startTalking(own);
    talk.owner.signalAll('SIGSTOP');
    const retry = ['Sorry, something went wrong on my side. Could you say that again?'];
    await talk.caller.until(() => talk.caller.reconnects > 0, { timeoutMs: 40_000 });
    await talk.caller.waitForReply();
    await untilSaid(talk.other, talk.caller, retry[0]);
    await ask(talk.caller);
    expect(await talk.cluster.callsOn(talk.other)).toEqual([talk.caller.callId]);
    talk.owner.signalAll('SIGCONT');
    await until(async () => (await talk.cluster.callsOn(talk.owner)).length === 0);
    await expectOneWholeRecord(talk, retry);
  }),
);

test.concurrent(
  'a call that the cluster took for lost while its dispatcher was away goes on, and gets its true record',
  withCleanUp(async (own) => {
    const [providers, receiver, redis] = [
      own(await startProviders()),
      own(await startReceiver()),
      own(await startRedis()),
    ];
    // With no proxy, which would move the call on seeing its node down.
    const config = configFor(providers, {
      records: receiver.config,
      redisUrl: redis.url,
      databaseUrl: own(await startPostgres()).url,
    });
    const [owner, other] = [own(await startCluster(config)), own(await startCluster(config))];
    const caller = await dial(own, owner);
    await ask(caller);
    await untilSaid(other, caller, 'Certainly.');
    owner.pids();
    owner.process.kill('SIGKILL');
    await until(() => receiver.records.length > 0, 60_000);
    await owner.start();
    await until(async () => (await other.get('/v1/calls')).length === 1);
    await ask(caller);
    await untilSaid(other, caller, 'Certainly.', 2);
    await caller.hangUp();
    await until(() => receiver.records.length === 2);
    expect(receiver.records.map(({ endReason }) => endReason)).toEqual(['connection_lost', 'caller_hung_up']);
    expect(await other.record(caller.callId)).toMatchObject({ endReason: 'caller_hung_up' });
    expect(caller.reconnects).toBe(0);
  }),
);

test.concurrent(
  'a draining node hands its call over, and exits without waiting for it to end',
  withCleanUp(async (own) => {
    const talk = await startTalking(own);
    talk.owner.process.kill('SIGTERM');
    await expectResumed(talk);
    expect(await talk.owner.exited).toBe(0);
    await expectOneWholeRecord(talk);
  }),
);

test.concurrent(
  'any node lists and ends any call, and limits hold across nodes',
  withCleanUp(async (own) => {
    const { cluster, caller, other } = await startTalking(own, { limits: { providers: { deepgram: 3 } } });
    const burst = await Promise.all(Array.from({ length: 10 }, () => dial(own, cluster)));
    expect(burst.filter(({ connected }) => connected)).toHaveLength(2);
    expect(await other.get('/v1/calls')).toHaveLength(3);
    expect((await other.request('DELETE', `/v1/calls/${caller.callId}`)).status).toBe(204);
    expect([await caller.ended, caller.reconnects]).toEqual([{ reason: 'hung_up' }, 0]);
    expect((await other.record(caller.callId)).endReason).toBe('operator_hung_up');
    await until(async () => (await dial(own, cluster)).connected);
  }),
);

test.concurrent(
  'while Redis is down, calls go on and new ones are taken; their webhooks come afterwards',
  withCleanUp(async (own) => {
    const { cluster, caller, receiver } = await startTalking(own);
    await cluster.redis.stop();
    const callers = [caller, await dial(own, cluster)];
    for (const each of callers) {
      await ask(each);
      await each.hangUp();
    }
    await cluster.redis.start();
    await until(() => receiver.records.length === 2, 40_000);
    expect(receiver.records.map(({ id }) => id).sort()).toEqual(callers.map(({ callId }) => callId).sort());
  }),
);

test.concurrent(
  'with no proxy, a full node sends a call to one with room, and a full cluster to the overflow',
  withCleanUp(async (own) => {
    const providers = own(await startProviders());
    const redis = own(await startRedis());
    const config = configFor(providers, {
      redisUrl: redis.url,
      databaseUrl: own(await startPostgres()).url,
      maxCallsPerWorker: 1,
      overflow: { number: 'sip:desk@example.com' },
    });
    const first = own(await startCluster(config));
    const port = await freePort();
    const second = own(await startCluster({ ...config, port, nodeUrl: `http://127.0.0.1:${port}` }));
    await until(async () => (await first.get('/v1/nodes')).filter(({ freeSeats }) => freeSeats === 1).length === 2);
    await dial(own, first);
    await ask(await dial(own, first));
    expect([(await first.get('/v1/node')).calls, (await second.get('/v1/node')).calls]).toEqual([1, 1]);
    expect((await first.dial()).ending).toEqual({ reason: 'transferred', detail: 'sip:desk@example.com' });
  }),
);

test.concurrent(
  'a call that comes back with no checkpoint to be found hears an apology, and is ended',
  withCleanUp(async (own) => {
    const { cluster, caller, answeredMs, owner, other } = await startTalking(own);
    await cluster.redis.stop();
    await caller.until((nowMs) => nowMs > answeredMs + 4000);
    owner.signalAll('SIGKILL');
    expect((await caller.waitForReply({ timeoutMs: 30_000 })).durationMs).toBeGreaterThan(1000);
    expect(await caller.ended).toEqual({ reason: 'hung_up' });
    await other.untilMetric('trunkline_calls_ended_total{reason="checkpoint_lost"}', 1);
  }),
);
