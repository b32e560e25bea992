import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { makeCertificate } from './certificate.ts';
import { freePort } from './ports.ts';
import { until } from './until.ts';

const CONFIG = fileURLToPath(new URL('../../infra/haproxy.cfg', import.meta.url));

/**
 * The shipped HAProxy config, on loopback, in front of two nodes that are yet to start. Spread
 * each of `nodes` into a node's config. With `tls`, callers must trust `certFile`. Tests start many nodes at once
 * on few cores, so the proxy waits longer for a node than it does as shipped, unless `shippedTimeout` is set.
 */
export async function startProxy({ tls = false, shippedTimeout = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'trunkline-proxy-'));
  const { certFile, keyFile, pem } = makeCertificate(folder);
  const site = join(folder, 'site.pem');
  writeFileSync(site, pem + readFileSync(keyFile));
  const [tlsPort, plainPort, checkPort, ...ports] = await Promise.all(Array.from({ length: 7 }, freePort));
  const url = tls ? `https://127.0.0.1:${tlsPort}` : `http://127.0.0.1:${plainPort}`;
  const nodes = [0, 2].map((i) => ({ publicUrl: url, port: ports[i], admin: { port: ports[i + 1] } }));
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin`,
    PROXY_TLS_ADDRESS: `127.0.0.1:${tlsPort}`,
    PROXY_PLAIN_ADDRESS: `127.0.0.1:${plainPort}`,
    PROXY_CHECK_PORT: String(checkPort),
    PROXY_CERTIFICATE: site,
    ...(!shippedTimeout && { NODE_TIMEOUT: '7s' }),
    NODE1_ADDRESS: `127.0.0.1:${ports[0]}`,
    NODE1_ADMIN_PORT: String(ports[1]),
    NODE2_ADDRESS: `127.0.0.1:${ports[2]}`,
    NODE2_ADMIN_PORT: String(ports[3]),
  };
  const child = spawn('haproxy', ['-db', '-f', CONFIG], { env });
  await once(child, 'spawn');
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);

  const proxy = {
    url,
    nodes,
    certFile,
    log: '',
    /** Resolves when the proxy's checks find exactly this many nodes ready. Call it once they have started. */
    untilReady: (count = 2) =>
      until(() => {
        const lastNews = (name: string) =>
          [...proxy.log.matchAll(new RegExp(`ready/${name} is (UP|DOWN|stopping)`, 'g'))].at(-1);
        return ['node1', 'node2'].filter((name) => (lastNews(name)?.[1] ?? 'UP') === 'UP').length === count;
      }),
    async close() {
      process.off('exit', kill);
      if (kill()) await once(child, 'exit');
      rmSync(folder, { recursive: true, force: true });
    },
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (proxy.log += text));
  await until(async () => {
    if (child.exitCode !== null) return true;
    const socket = connect(Number(plainPort), '127.0.0.1');
    return once(socket, 'connect').finally(() => socket.destroy());
  });
  if (child.exitCode !== null) throw new Error(`HAProxy did not start:\n${proxy.log}`);
  return proxy;
}
