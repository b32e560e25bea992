import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { limitPipelining } from '../src/http/pipelining.ts';

const REQUEST = 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n';

let server;
afterEach(() => server.close().closeAllConnections());

async function connectTo(listener) {
  server = createServer(limitPipelining(listener));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return connect(server.address().port, '127.0.0.1').on('error', () => {});
}

test('a connection is closed at its 17th unanswered request, and no later one is handled', async () => {
  let handled = 0;
  const socket = await connectTo(() => handled++);
  socket.resume().write(REQUEST.repeat(1000));
  await new Promise((resolve) => socket.on('close', resolve));
  expect(handled).toBe(16);
});

test('so is one whose requests are each answered before the next is parsed', async () => {
  let handled = 0;
  const socket = await connectTo((request, response) => request.resume().on('end', () => response.end(`${++handled}`)));
  socket.resume().write('POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\nx'.repeat(1000));
  await new Promise((resolve) => socket.on('close', resolve));
  expect(handled).toBeLessThanOrEqual(16);
});

test('a connection that waits for its answers may ask any number', async () => {
  let handled = 0;
  const socket = await connectTo((_request, response) => response.end(String(++handled)));
  for (let asked = 0; asked < 50; asked++) {
    socket.write(REQUEST);
    await once(socket, 'data');
  }
  expect(handled).toBe(50);
});
