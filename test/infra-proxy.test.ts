import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import tls from 'node:tls';
import { jest } from '@jest/globals';
import { dialTwilio } from '@trunkline/simulator';
import { AUTH_TOKEN, startCluster } from './support/cluster.ts';
import { startPostgres } from './support/postgres.ts';
import { startProxy } from './support/proxy.ts';
import { startRedis } from './support/redis.ts';
import { ask, configFor, startProviders } from './support/rig.ts';
import { until } from './support/until.ts';

let proxy, redis, postgres, providers;
const opened = [];
const callers = [];

beforeEach(async () => {
  [proxy, redis, postgres, providers] = await Promise.all([
    startProxy({ tls: true }),
    startRedis(),
    startPostgres(),
    startProviders(),
  ]);
  opened.push(proxy, redis, postgres, providers);
  // Callers verify the proxy's certificate, against the one authority that signed it.
  const { connect } = tls;
  jest.spyOn(tls, 'connect').mockImplementation((options) => connect({ ...options, ca: readFileSync(proxy.certFile) }));
});

afterEach(async () => {
  await Promise.all(callers.splice(0).map((caller) => caller.hangUp()));
  await Promise.all(opened.splice(0).map((part) => part.close()));
  jest.restoreAllMocks();
});

async function startNode(settings) {
  const { agents } = configFor(providers);
  const node = await startCluster({ ...settings, redisUrl: redis.url, databaseUrl: postgres.url, agents });
  opened.push(node);
  return node;
}

async function dial() {
  const caller = await dialTwilio(`${proxy.url}/twilio/answer`, { authToken: AUTH_TOKEN });
  callers.push(caller);
  expect(caller.ending).toBeUndefined();
  return caller;
}

async function dialUntilLogged(line) {
  while (!line.test(proxy.log)) await (await dial()).hangUp();
}

const untilBothHaveRoom = (node) =>
  until(async () => (await node.get('/v1/nodes')).filter(({ freeSeats }) => freeSeats > 0).length === 2);

const callsOn = (node) => node.metric('trunkline_calls');

test('calls that come one at a time are spread over the nodes', async () => {
  const nodes = await Promise.all(proxy.nodes.map(startNode));
  await proxy.untilReady();
  for (let i = 0; i < 30; i++) await dial();
  for (const node of nodes) expect(await callsOn(node)).toBeGreaterThan(4);
});

test('a 503 and a dead node are retried on the other node, before any check notices', async () => {
  const alwaysReady = createServer((_, response) => response.end()).listen(proxy.nodes[0].admin.port, '127.0.0.1');
  await once(alwaysReady, 'listening');
  opened.push({ close: () => alwaysReady.close().closeAllConnections() });
  const [small, large] = await Promise.all([
    startNode({ ...proxy.nodes[0], admin: { port: 0 }, maxCallsPerWorker: 1 }),
    startNode(proxy.nodes[1]),
  ]);
  await proxy.untilReady();
  await untilBothHaveRoom(small);

  while ((await callsOn(small)) === 0) await dial();
  const stranded = (await small.get('/v1/calls')).find(({ worker }) => worker);
  const caller = callers.find(({ callId }) => callId === stranded.id);
  await Promise.all(callers.filter((other) => other !== caller).map((other) => other.hangUp()));
  // A stream is logged when it closes. So far, only a 503 from the full node can have caused a retry.
  await dialUntilLogged(/GET 101 streams\/node2 retries=\+1/);
  expect(callers.map(({ reconnects }) => reconnects)).toEqual(callers.map(() => 0));
  await ask(caller);

  small.signalAll('SIGKILL');
  await until(async () => (await large.get(`/v1/calls/${caller.callId}`)).worker);
  await ask(caller);
  await dialUntilLogged(/POST 200 ready\/node2 retries=\+1/);
  expect(proxy.log).not.toMatch(/ 50\d (ready|streams)|\/twilio/);
});

test("a draining node's calls move to the other, and the last node still answers while it drains", async () => {
  const first = await startNode(proxy.nodes[0]);
  await proxy.untilReady(1);
  const caller = await dial();
  await ask(caller);
  const second = await startNode(proxy.nodes[1]);
  await proxy.untilReady(2);
  await untilBothHaveRoom(first);

  first.process.kill('SIGTERM');
  expect(await first.exited).toBe(0);
  await until(async () => (await callsOn(second)) === 1);
  await ask(caller);

  second.process.kill('SIGTERM');
  await proxy.untilReady(0);
  const late = await dialTwilio(`${proxy.url}/twilio/answer`, { authToken: AUTH_TOKEN });
  expect(late.ending.reason).toBe('rejected');
  // The proxy cuts a frozen node's streams at the first failed check, but never a draining node's.
  const drainingSince = Date.now();
  await until(() => Date.now() - drainingSince > 2_000);
  expect([caller.connected, caller.reconnects]).toEqual([true, 1]);
  await caller.hangUp();
  const record = await second.record(caller.callId);
  expect(record.transcript.filter(({ speaker }) => speaker === 'caller')).toHaveLength(2);
});
