import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { signTwilio } from '@trunkline/gateways';
import { WebSocket } from 'ws';
import { makeCertificate } from './support/certificate.ts';
import { AUTH_TOKEN, makeFolder, ROOT } from './support/cluster.ts';
import { ask, dial, lastHistory, startRig, untilSaid, withCleanUp } from './support/rig.ts';

// A third party's build, standing where users install the makers' own.
const build = join(ROOT, 'node_modules/@trufflesuite/uws-js-unofficial');
const files = { 'node_modules/uWebSockets.js/index.js': `module.exports = require(${JSON.stringify(build)});` };
const PORTS = { firstPort: 21_100, lastPort: 21_199 };

async function streamUrl({ webhookUrl }) {
  const response = await fetch(webhookUrl, {
    method: 'POST',
    headers: { 'x-twilio-signature': signTwilio(AUTH_TOKEN, webhookUrl) },
  });
  return /<Stream url="([^"]+)"/.exec(await response.text())[1];
}

test.concurrent(
  "calls go to workers' own ports, and come back with their history after a crash and a restart",
  withCleanUp(async (own) => {
    const config = { engine: 'uws', uws: PORTS, workers: 2 };
    const { cluster, providers } = await startRig(own, { config, files, script: { transcript: () => 'A question.' } });
    const [caller, vandal] = await Promise.all([dial(own, cluster), dial(own, cluster)]);
    expect((await cluster.get('/v1/workers')).map(({ calls }) => calls)).toEqual([1, 1]);
    vandal.sendRaw('x'.repeat(70_000));
    expect((await cluster.record(vandal.callId)).endReason).toBe('protocol_error');

    await ask(caller);
    await untilSaid(cluster, caller, 'Certainly.');
    process.kill((await cluster.get('/v1/workers')).find(({ calls }) => calls === 1).pid, 'SIGKILL');
    await caller.until(() => caller.reconnects === 1);
    await ask(caller);
    await untilSaid(cluster, caller, 'Certainly.', 2);
    await cluster.cli('restart');
    await caller.until(() => caller.reconnects === 2);
    await ask(caller);
    expect(lastHistory(providers)).toEqual(['A question.', 'Certainly.', 'A question.', 'Certainly.', 'A question.']);
    await caller.hangUp();
    expect((await cluster.record(caller.callId)).endReason).toBe('caller_hung_up');
  }),
);

test.concurrent(
  'workers can end TLS, and their ports check signatures and tokens too',
  withCleanUp(async (own) => {
    const folder = makeFolder();
    const { keyFile, certFile } = makeCertificate(folder);
    const { cluster } = await startRig(own, {
      folder,
      files,
      config: { engine: 'uws', uws: { ...PORTS, tls: { keyFile, certFile } } },
    });
    const url = await streamUrl(cluster);
    expect(url).toMatch(/^wss:\/\/127\.0\.0\.1:211\d\d\//);
    const status = (token) =>
      new Promise((resolve, reject) => {
        const socket = new WebSocket(url, {
          ca: readFileSync(certFile),
          headers: { 'x-twilio-signature': signTwilio(token, url) },
        });
        socket.on('open', () => resolve(socket.close(1000) ?? 101)).on('error', reject);
        socket.on('unexpected-response', (_request, { statusCode }) => resolve(statusCode));
      });
    expect([await status('wrong'), await status(AUTH_TOKEN), await status(AUTH_TOKEN)]).toEqual([403, 101, 403]);
  }),
);

test.concurrent(
  'without the library, the start says how to get it',
  withCleanUp(async (own) => {
    await expect(startRig(own, { config: { engine: 'uws' } })).rejects.toThrow(
      /not installed.*npm install uNetworking\/uWebSockets\.js/,
    );
  }),
);
