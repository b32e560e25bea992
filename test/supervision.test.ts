import { fork } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { REATTACH_PATH } from '@trunkline/protocol';
import { recordsConfig } from '@trunkline/records';
import { WebSocket } from 'ws';
import { CLI, makeFolder, ROOT, runCli } from './support/cluster.ts';
import { startRig, withCleanUp } from './support/rig.ts';

function ownFolder(own, files) {
  const folder = makeFolder(files);
  own({ close: () => rmSync(folder, { recursive: true, maxRetries: 5 }) });
  return folder;
}

/** A data folder whose server is `handler`. */
async function folderServedBy(own, handler) {
  const server = own(createServer(handler).listen(0, '127.0.0.1'));
  await once(server, 'listening');
  const runtime = { pid: process.pid, adminUrl: `http://127.0.0.1:${server.address().port}`, adminToken: 'token' };
  return ownFolder(own, { 'runtime.json': JSON.stringify(runtime) });
}

test(
  'a dispatcher outlives malformed reattachments, and a HEAD of its event stream',
  withCleanUp(async (own) => {
    const { cluster } = await startRig(own);
    const headers = { authorization: `Bearer ${cluster.adminToken}` };
    for (const text of ['not JSON', 'null', '[]', '[{"type":"reattach","id":"worker"}]']) {
      const link = new WebSocket(cluster.adminUrl + REATTACH_PATH, { headers });
      await once(link, 'open');
      link.send(text);
      await once(link, 'close');
    }
    expect((await cluster.request('HEAD', '/v1/events')).headers.get('content-type')).toBe('text/event-stream');
    expect(await cluster.get('/v1/node')).toMatchObject({ pid: cluster.pid, ready: true, calls: 0 });
  }),
);

test(
  'the jobs process begins with the heartbeat whose end has it replaced',
  withCleanUp(async (own) => {
    const dataDir = ownFolder(own);
    const jobs = fork(join(dirname(CLI), 'jobs.js'), { execArgv: [] });
    const exited = once(jobs, 'exit');
    own({ close: () => jobs.kill('SIGKILL') && exited });
    jobs.send({ settings: { dataDir, records: recordsConfig.parse({}), log: { level: 'silent' } } });
    expect((await once(jobs, 'message'))[0]).toBe('pulse');
  }),
);

test(
  '`drain` fails if the server dies before it has drained',
  withCleanUp(async (own) => {
    const folder = await folderServedBy(own, ({ method, socket }, response) =>
      method === 'POST' ? response.end('{"draining":true,"calls":3}') : socket.destroy(),
    );
    const { code, stdout, stderr } = await runCli(['drain', '--data-dir', folder]);
    expect([code, stdout]).toEqual([1, 'Draining. Calls left: 3\n']);
    expect(stderr).toContain('may still hold calls');
  }),
);

test(
  "a command says so when another program has a dead server's port",
  withCleanUp(async (own) => {
    const folder = await folderServedBy(own, (_request, response) => response.writeHead(404).end('<h1>Not here</h1>'));
    expect((await runCli(['restart', '--data-dir', folder])).stderr).toMatch(/other than Trunkline .* status 404/);
  }),
);

test(
  '`restart` outwaits the timeout of fetch, and does not say that a server which died on it was never there',
  withCleanUp(async (own) => {
    const slow = await folderServedBy(own, (_request, response) =>
      setTimeout(() => response.end('{"generation":"a1","movedCalls":2,"durationMs":400000}'), 1500),
    );
    const shorten =
      "import { Agent, setGlobalDispatcher } from 'undici'; setGlobalDispatcher(new Agent({ headersTimeout: 1 }));";
    const preload = encodeURIComponent(
      shorten.replace('undici', pathToFileURL(join(ROOT, 'node_modules/undici/index.js'))),
    );
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${preload}` };
    expect((await runCli(['restart', '--data-dir', slow], { env })).stdout).toContain('Calls moved: 2, in 400.0 s');

    const dying = await folderServedBy(own, ({ socket }) => socket.destroy());
    expect((await runCli(['restart', '--data-dir', dying])).stderr).toContain('took the request, but gave no answer');
  }),
);
