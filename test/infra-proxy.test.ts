import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import tls from 'node:tls';
import { jest } from '@jest/globals';
import { dialTwilio } from '@trunkline/simulator';
import { request } from 'undici';
import { AUTH_TOKEN, startCluster } from './support/cluster.ts';
import { startProxy } from './support/proxy.ts';
import { startRedis } from './support/redis.ts';
import { ask, configFor, startProviders } from './support/rig.ts';
import { until } from './support/until.ts';

let proxy, redis, providers;
const opened = [];
const callers = [];

beforeEach(async () => {
  [proxy, redis, providers] = await Promise.all([startProxy({ tls: true }), startRedis(), startProviders()]);
  opened.push(proxy, redis, providers);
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
  const node = await startCluster({ ...settings, redisUrl: redis.url, agents });
  opened.push(node);
  return node;
}

async function dial() {
  const caller = await dialTwilio(`${proxy.url}/twilio/answer`, { authToken: AUTH_TOKEN });
  callers.push(caller);
  expect(caller.ending).toBeUndefined();
  return caller;
}

const callsOn = (node) => node.metric('trunkline_calls');

test('a 503 and a dead node are retried on the other node, before any check notices', async () => {
  const alwaysReady = createServer((_, response) => response.end()).listen(proxy.nodes[0].admin.port, '127.0.0.1');
  await once(alwaysReady, 'listening');
  opened.push({ close: () => alwaysReady.close().closeAllConnections() });
  const [small, large] = await Promise.all([
    startNode({ ...proxy.nodes[0], admin: { port: 0 }, maxCallsPerWorker: 1 }),
    startNode(proxy.nodes[1]),
  ]);
  await proxy.untilReady();
  await until(async () => (await small.get('/v1/nodes')).length === 2);

  // Webhook, stream and one more request make three, so streams alternate between the two nodes.
  while (callers.length < 6 || (await callsOn(small)) === 0) {
    await dial();
    await (await request(proxy.url)).body.dump();
  }
  expect(callers.map(({ reconnects }) => reconnects)).toEqual(callers.map(() => 0));
  const stranded = (await small.get('/v1/calls')).find(({ worker }) => worker);
  const caller = callers.find(({ callId }) => callId === stranded.id);
  await Promise.all(callers.filter((other) => other !== caller).map((other) => other.hangUp()));
  // A stream is logged when it closes. So far, only a 503 from the full node can have caused a retry.
  await until(() => /GET 101 ready\/node2 retries=\+1/.test(proxy.log));
  await ask(caller);

  small.signalAll('SIGKILL');
  await until(async () => (await large.get(`/v1/calls/${caller.callId}`)).worker);
  await ask(caller);
  await Promise.all([dial(), dial(), dial()]);
  expect(proxy.log).toMatch(/POST 200 ready\/node2 retries=\+1/);
  expect(proxy.log).not.toMatch(/ 50\d ready|\/twilio/);
});

test("a draining node's calls move to the other, and the last node still answers while it drains", async () => {
  const first = await startNode(proxy.nodes[0]);
  await proxy.untilReady(1);
  const caller = await dial();
  await ask(caller);
  const second = await startNode(proxy.nodes[1]);
  await proxy.untilReady(2);
  await until(async () => (await first.get('/v1/nodes')).filter(({ freeSeats }) => freeSeats > 0).length === 2);

  first.process.kill('SIGTERM');
  expect(await first.exited).toBe(0);
  await until(async () => (await callsOn(second)) === 1);
  await ask(caller);

  second.process.kill('SIGTERM');
  await proxy.untilReady(0);
  const late = await dialTwilio(`${proxy.url}/twilio/answer`, { authToken: AUTH_TOKEN });
  expect(late.ending.reason).toBe('rejected');
  // The proxy cuts a dead node's streams after four checks, but never a draining node's.
  const drainingSince = Date.now();
  await until(() => Date.now() - drainingSince > 5_000);
  expect([caller.connected, caller.reconnects]).toEqual([true, 1]);
  await caller.hangUp();
  const record = await second.record(caller.callId);
  expect(record.transcript.filter(({ speaker }) => speaker === 'caller')).toHaveLength(2);
});
