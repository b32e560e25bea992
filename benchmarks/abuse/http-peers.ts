import { setTimeout as sleep } from 'node:timers/promises';
import { type Conduct, FLOOD_MS, NESTED, overTcp, type Peer } from './peer.ts';

const ARRIVAL = { limit: '10 s to arrive', allowedMs: 10_000 };
const UPGRADE =
  'GET /twilio/stream/forged HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n' +
  'Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n';
const CROWD = 500;
/** Opening them all at once would stall the good callers, who share this process. */
const CROWD_GAP_MS = 4;

const head = (gateway: string, length: number, more = '') =>
  `POST /${gateway}/answer HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: ${length}\r\n${more}\r\n`;
const once = (gateway: string, body: string) => head(gateway, body.length, 'Connection: close\r\n') + body;
const UNSIGNED = Buffer.from(`${head('twilio', 6)}From=1`.repeat(500));

const sends = (conduct: Conduct) => (cluster, signal) => overTcp(cluster.publicUrl, conduct, signal);

export const httpPeers: Peer[] = [
  {
    name: `HTTP: ${CROWD} connections that say nothing`,
    ...ARRIVAL,
    allowedMs: ARRIVAL.allowedMs + CROWD * CROWD_GAP_MS,
    async run(cluster, signal) {
      const endings = await Promise.all(
        Array.from({ length: CROWD }, (_, index) => sleep(index * CROWD_GAP_MS).then(() => sends({})(cluster, signal))),
      );
      return [...new Set(endings)].join(', ');
    },
  },
  { name: 'HTTP: trickles an upgrade', ...ARRIVAL, run: sends({ opening: UPGRADE, repeated: 'a', everyMs: 500 }) },
  {
    name: 'HTTP: trickles a body',
    ...ARRIVAL,
    run: sends({ opening: head('twilio', 1000), repeated: 'a', everyMs: 500 }),
  },
  { name: 'HTTP: endless headers', limit: '16 KiB', run: sends({ opening: UPGRADE, repeated: 'a'.repeat(65_536) }) },
  {
    name: 'HTTP: a body of 1 GB',
    limit: '64 KiB',
    run: sends({ opening: head('twilio', 1e9), repeated: Buffer.alloc(65_536) }),
  },
  {
    name: 'HTTP: JSON 30,000 deep',
    limit: '64 KiB',
    run: sends({ opening: once('browser', `{"parameters":${NESTED}}`) }),
  },
  {
    name: 'HTTP: floods one connection with unsigned webhooks',
    limit: '16 requests at once',
    run: sends({ repeated: UNSIGNED }),
  },
  {
    name: 'HTTP: asks for a script 100 times a second, and never reads',
    limit: '20 s with no progress, checked twice',
    allowedMs: 50_000,
    async run(cluster, signal) {
      const [, script] = /src="\.?\/?([^"]+)"/.exec(await (await fetch(cluster.publicUrl)).text());
      const repeated = `GET /${script} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n`;
      return overTcp(cluster.publicUrl, { repeated, everyMs: 10, neverReads: true }, signal);
    },
  },
  {
    name: 'HTTP: floods with forged upgrades',
    limit: 'each is refused',
    allowedMs: FLOOD_MS,
    async run(cluster, signal) {
      const endsAt = performance.now() + FLOOD_MS;
      const statuses = new Set<string>();
      while (performance.now() < endsAt) statuses.add(await sends({ opening: `${UPGRADE}\r\n` })(cluster, signal));
      return [...statuses].join(', ');
    },
  },
];
