import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '@trunkline/database';
import { dialTwilio } from '@trunkline/simulator';
import { AUTH_TOKEN, CLI, isRunning, startCluster } from './support/cluster.ts';
import { startPostgres } from './support/postgres.ts';
import { startProxy } from './support/proxy.ts';
import { doctorFindings, placeShortCalls, readiness, storedIds, untilUnready } from './support/records.ts';
import { startRedis } from './support/redis.ts';
import { ask, configFor, dial, startProviders, startRig, withCleanUp } from './support/rig.ts';
import { mountSmallDisk } from './support/small-disk.ts';
import { until } from './support/until.ts';
import { startWebhookReceiver } from './support/webhook-receiver.ts';

const scenario = (name, body) => test.concurrent(name, withCleanUp(body));

async function startOnSmallDisk(own, { config, ...options } = {}) {
  const disk = own(await mountSmallDisk());
  const receiver = own(await startWebhookReceiver());
  const settings = { records: { webhooks: [receiver.config] }, ...config };
  const rig = await startRig(own, { config: settings, folder: await disk.serverFolder(), ...options });
  await storedIds(rig.cluster);
  const delivered = () => receiver.deliveries.map(({ record }) => record.id).sort();
  return { ...rig, disk, settings, receiver, delivered };
}

const filesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);
const untilReady = (cluster) => until(async () => (await readiness(cluster)) === 'ready');

/** SQLite reuses a checkpointed write-ahead log, which needs no free space, so that log is emptied too. */
async function fillLeavingNoRoomInLog(disk) {
  const database = await Database.open({ dataDir: disk.path });
  await until(async () => {
    await disk.free();
    await database.scrub();
    await disk.fill();
    const spooled = ['outbox', 'audit'].flatMap((name) => filesIn(join(disk.path, name)));
    return statSync(join(disk.path, 'records.db-wal')).size === 0 && spooled.length === 0;
  });
  await database.close();
}

async function untilAllArrive({ cluster, delivered }, ids) {
  await until(
    async () => delivered().length >= ids.length && (await cluster.get('/v1/records')).items.length >= ids.length,
  );
  expect([await storedIds(cluster), delivered()]).toEqual([ids, ids]);
}

scenario('a full disk shows everywhere, holds no seat, and loses no record or webhook', async (own) => {
  const node = await startOnSmallDisk(own);
  const { cluster, disk } = node;
  await disk.fill(2 * 2 ** 20);
  await cluster.untilMetric('trunkline_disk_low', 1);
  expect(await readiness(cluster)).toBe('ready');

  await disk.fill();
  expect(await untilUnready(cluster)).toMatch(/outbox.*ENOSPC/);
  const ids = await placeShortCalls(own, cluster, 10);
  await cluster.untilMetric('trunkline_records_waiting{place="memory"', 10);
  expect(await cluster.get('/v1/node')).toMatchObject({ ready: false, calls: 0, freeSeats: 200 });
  expect(await cluster.metric('trunkline_records_problem{kind="outbox"')).toBe(1);
  const [status, doctor] = await Promise.all([cluster.cli('status'), doctorFindings(cluster)]);
  expect(status.stdout).toMatch(/is not ready.*\n.*ENOSPC.*Free some space.*\n.*10 in memory.*\nDisk space is low/);
  expect(doctor).toMatchObject({
    outbox: { status: 'problem', fix: expect.stringMatching(/Free some space/) },
    records: { detail: expect.stringMatching(/10 in memory/) },
    'disk space': { status: 'warning' },
  });

  await disk.free();
  await untilAllArrive(node, ids);
  await untilReady(cluster);
  expect((await cluster.get('/v1/node')).records).toMatchObject({ problems: [], waitingInMemory: 0 });
  expect(cluster.output).not.toMatch(/process died|was not caught/);
});

scenario('records outlast a read-only outbox, and a data folder that is emptied', async (own) => {
  const node = await startOnSmallDisk(own);
  const { cluster, disk } = node;
  const makeWritable = await disk.makeReadOnly('outbox');
  const first = await placeShortCalls(own, cluster, 2);
  expect(await untilUnready(cluster)).toMatch(/EROFS/);
  await makeWritable();
  await untilAllArrive(node, first);

  for (const name of readdirSync(disk.path)) rmSync(join(disk.path, name), { recursive: true, force: true });
  const second = await placeShortCalls(own, cluster, 2);
  await until(async () => (await storedIds(cluster)).join() === second.join());
  expect(existsSync(join(disk.path, 'records.db'))).toBe(true);
  await until(() => existsSync(join(disk.path, 'runtime.json')));
});

scenario('a drain waits for the records that only memory holds', async (own) => {
  const node = await startOnSmallDisk(own);
  const { cluster, disk } = node;
  await disk.fill();
  const ids = await placeShortCalls(own, cluster, 3);
  const drained = cluster.cli('drain');
  await until(() => cluster.output.includes('The exit waits until these call records are safe'));
  await disk.free();
  expect(await drained).toMatchObject({ code: 0, stderr: expect.stringMatching(/3 in memory/) });
  expect([await cluster.exited, node.delivered()]).toEqual([0, ids]);
});

scenario('a stop on a full disk leaves one whole file', async (own) => {
  const { cluster, disk } = await startOnSmallDisk(own, { config: { records: {} } });
  const ids = await placeShortCalls(own, cluster, 10);
  const inFile = () => readFileSync(join(disk.path, 'records.db'), 'latin1');
  await until(() => ids.every((id) => inFile().includes(id)));
  await disk.fill();
  expect(await cluster.cli('drain')).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(disk.path).filter((name) => name.startsWith('records.db'))).toEqual(['records.db']);
});

scenario('PostgreSQL takes the records that a full disk cannot, and the node may stop', async (own) => {
  const redis = own(await startRedis());
  const node = await startOnSmallDisk(own, {
    config: { redisUrl: redis.url, databaseUrl: own(await startPostgres()).url },
  });
  const { cluster, disk } = node;
  const peer = own(await startCluster(configFor(node.providers, node.settings)));
  await disk.fill();
  const ids = await placeShortCalls(own, cluster, 10);
  await untilAllArrive({ ...node, cluster: peer }, ids);
  await until(async () => (await peer.get('/v1/nodes'))[1].freeSeats === 0);

  cluster.process.kill('SIGTERM');
  expect(await cluster.exited).toBe(0);
  await disk.free();
  await cluster.start();
  await untilAllArrive(node, ids);
});

scenario('a worker with no dispatcher stays until its record is written', async (own) => {
  const node = await startOnSmallDisk(own);
  const { cluster, disk } = node;
  const caller = await dial(own, cluster);
  const [worker] = await until(async () => {
    const workers = await cluster.get('/v1/workers');
    return (await cluster.get(`/v1/calls/${caller.callId}`)).state === 'live' && workers;
  });
  cluster.pids();
  cluster.process.kill('SIGKILL');
  await until(() => !existsSync(join(disk.path, 'records.db-wal')));
  await disk.fill();
  await caller.hangUp();
  await until(() => cluster.logs.some((line) => line.pid === worker.pid && line.problem === 'outbox'));
  await disk.free();
  await until(() => !isRunning(worker.pid));
  await cluster.start();
  await untilAllArrive(node, [caller.callId]);
});

scenario('a server whose log is on the full disk takes calls, and its log catches up', async (own) => {
  const disk = own(await mountSmallDisk());
  const providers = own(await startProviders());
  const log = join(disk.path, 'server.log');
  // The test's own wait for the start reads the output, so the shell says when the dispatcher has started.
  const script = `"$0" "$@" >> data/server.log 2>&1 & until [ -s data/runtime.json ]; do sleep 0.05; done
    echo Trunkline is ready; wait $!`;
  const command = ['sh', '-c', script, process.execPath, CLI];
  const cluster = own(await startCluster(configFor(providers), { command, folder: await disk.serverFolder() }));
  await untilReady(cluster);
  await storedIds(cluster);
  await disk.fill();
  // More lines than fit in what is left of the log's last block.
  const ids = await placeShortCalls(own, cluster, 20);
  await disk.free();
  await until(() => ids.every((id) => readFileSync(log, 'utf8').includes(`"${id}","reason"`)));
  await until(async () => (await storedIds(cluster)).join() === ids.join());
});

scenario('a dispatcher starts on a full disk, is found there, and recovers', async (own) => {
  const node = await startOnSmallDisk(own);
  const { cluster, disk } = node;
  cluster.pids();
  cluster.process.kill('SIGKILL');
  await until(() => cluster.pids().length === 0);
  await disk.fill();
  await cluster.start();
  expect(cluster.pid).toBe(cluster.process.pid);
  const ids = await placeShortCalls(own, cluster, 2);
  await cluster.untilMetric('trunkline_records_problem{kind="database"', 1);
  await disk.free();
  await untilAllArrive(node, ids);
  await untilReady(cluster);
  expect(cluster.output).not.toMatch(/process died/);
});

scenario(
  "the shipped proxy keeps a full node's streams, and still sends it calls when no node is ready",
  async (own) => {
    const proxy = own(await startProxy());
    const node = await startOnSmallDisk(own, { config: proxy.nodes[0] });
    const viaProxy = { dial: () => dialTwilio(`${proxy.url}/twilio/answer`, { authToken: AUTH_TOKEN }) };
    await proxy.untilReady(1);
    const early = await dial(own, viaProxy);
    await node.disk.fill();
    await proxy.untilReady(0);
    const late = await dial(own, viaProxy);
    await Promise.all([ask(early), ask(late)]);
    expect([early.reconnects, late.reconnects]).toEqual([0, 0]);
    await Promise.all([early.hangUp(), late.hangUp()]);
    await node.disk.free();
    await proxy.untilReady(1);
    await untilAllArrive(node, [early.callId, late.callId].sort());
  },
);

scenario('a webhook whose outcome cannot be stored is not sent again', async (own) => {
  const node = await startOnSmallDisk(own);
  const { cluster, disk, receiver } = node;
  const held = [];
  receiver.respond = (response) => held.push(response);
  const ids = await placeShortCalls(own, cluster, 3);
  await until(() => held.length === 3);
  await fillLeavingNoRoomInLog(disk);
  for (const response of held) response.end();
  await cluster.untilMetric('trunkline_records_problem{kind="database"', 1);
  await disk.free();
  await untilReady(cluster);
  // The next jobs process would send again whatever the database still holds as pending.
  expect((await cluster.request('POST', '/v1/restart')).status).toBe(200);
  cluster.process.kill('SIGTERM');
  expect([await cluster.exited, node.delivered()]).toEqual([0, ids]);
});
