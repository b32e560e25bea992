import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocket, WebSocketServer } from 'ws';
import { startProxy } from './support/proxy.ts';
import { withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

/** Stands in for a node. While it is `frozen`, it accepts connections and answers nothing, as a stopped process does. */
async function startNode(own, { port, admin }) {
  const node = { frozen: false };
  const answer = (_request, response) => {
    if (!node.frozen) response.end(String(port));
  };
  const servers = [port, admin.port].map((each) => createServer(answer).listen(each, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  new WebSocketServer({ server: servers[0] }).on('connection', (socket) => socket.on('message', () => socket.send('')));
  // Open streams stay, as they do in the workers of a crashed dispatcher.
  const close = () => {
    for (const server of servers) server.close().closeAllConnections();
  };
  return own(Object.assign(node, { close }));
}

/** A proxy with one node, and a stream to that node. */
async function startStreaming(own, options) {
  const proxy = own(await startProxy(options));
  await proxy.untilReady(0);
  const node = await startNode(own, proxy.nodes[0]);
  await proxy.untilReady(1);
  const stream = new WebSocket(proxy.url);
  own({ close: () => stream.terminate() });
  await once(stream, 'open');
  return { proxy, node, stream };
}

test.concurrent(
  'a node that refuses connections keeps its streams',
  withCleanUp(async (own) => {
    const { proxy, node, stream } = await startStreaming(own);
    node.close();
    await proxy.untilReady(0);
    stream.send('');
    await once(stream, 'message');
    expect(proxy.log).not.toMatch(/node1 is DOWN/);
  }),
);

test.concurrent(
  "one unanswered check cuts a node's streams, and a webhook that waits there goes to another node",
  withCleanUp(async (own) => {
    const { proxy, node, stream } = await startStreaming(own, { shippedTimeout: true });
    const closed = once(stream, 'close');
    node.frozen = true;
    const webhook = fetch(proxy.url, { method: 'POST', body: 'call' });
    await startNode(own, proxy.nodes[1]);
    await closed;
    expect(await (await webhook).text()).toBe(String(proxy.nodes[1].port));
    await until(() => /ready\/node1 is DOWN, reason: Layer7 timeout/.test(proxy.log));
  }),
);
