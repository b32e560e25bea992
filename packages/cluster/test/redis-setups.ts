import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type RedisConfig, redisConfig } from '@trunkline/cluster';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { freePort } from '../../../test/support/ports.ts';
import { startRedis, type TestRedis } from '../../../test/support/redis.ts';
import { until } from '../../../test/support/until.ts';

const host = '127.0.0.1';

export interface Setup {
  config: RedisConfig;
  servers: TestRedis[];
  close(): Promise<unknown>;
}

const setup = (config: unknown, servers: TestRedis[]): Setup => ({
  config: redisConfig.parse(config),
  servers,
  close: () => Promise.all(servers.map((server) => server.close())),
});

export async function single(): Promise<Setup> {
  const redis = await startRedis();
  return setup(redis.url, [redis]);
}

export async function tls(): Promise<Setup> {
  const folder = mkdtempSync(join(tmpdir(), 'trunkline-tls-'));
  const { certFile, keyFile, pem } = makeCertificate(folder);
  const port = await freePort();
  const files = [`tls-cert-file ${certFile}`, `tls-key-file ${keyFile}`];
  const redis = await startRedis([`tls-port ${port}`, ...files, 'tls-auth-clients no', 'requirepass sesame']);
  rmSync(folder, { recursive: true });
  return setup({ host, port, password: 'sesame', tls: { ca: pem } }, [redis]);
}

/** The servers are the master, its replica and the sentinel. */
export async function sentinel(): Promise<Setup> {
  const master = await startRedis(['repl-diskless-sync-delay 0']);
  const replica = await startRedis([`replicaof ${host} ${master.port}`]);
  await until(async () => (await replica.cli('info', 'replication')).includes('master_link_status:up'));
  const watcher = await startRedis([
    `sentinel monitor calls ${host} ${master.port} 1`,
    'sentinel down-after-milliseconds calls 1500',
  ]);
  return setup({ sentinels: [{ host, port: watcher.port }], name: 'calls' }, [master, replica, watcher]);
}

export async function cluster(password?: string): Promise<Setup> {
  const servers: TestRedis[] = [];
  const firstBusPort = await freePort();
  const auth = password ? ['-a', password, '--no-auth-warning'] : [];
  for (const [index, slots] of ['0 5460', '5461 10922', '10923 16383'].entries()) {
    const busPort = index === 0 ? firstBusPort : await freePort();
    const server = await startRedis([
      'cluster-enabled yes',
      `cluster-port ${busPort}`,
      `requirepass "${password ?? ''}"`,
    ]);
    servers.push(server);
    await server.cli(...auth, 'cluster', 'addslotsrange', ...slots.split(' '));
    if (index > 0) await server.cli(...auth, 'cluster', 'meet', host, servers[0]?.port ?? 0, firstBusPort);
  }
  for (const server of servers)
    await until(async () => (await server.cli(...auth, 'cluster', 'info')).includes('state:ok'));
  return setup({ cluster: servers.map(({ port }) => ({ host, port })), password }, servers);
}
