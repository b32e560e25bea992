import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { handleOf, udpReaderOf } from '@trunkline/protocol';
import { currentFrame, RtpPorts } from '@trunkline/sip';
import { until } from '../../../test/support/until.ts';
import { RtpConnection } from '../src/transports/rtp/rtp-connection.ts';
import { RtpTransport } from '../src/transports/rtp/rtp-transport.ts';
import { SendQueues } from '../src/transports/rtp/send-queues.ts';

const HOST = '127.0.0.1';

test('an RTP port is polled only once it is locked to its peer, and loses no packet either way', async () => {
  const ports = new RtpPorts(HOST, 30_002, 32_000);
  const [port, peer] = [await ports.bind(), await ports.bind()];
  const target = port.address().port;
  const heard = [];
  const events = { activity() {}, message: (packet) => heard.push(packet[3]), closed() {}, failed() {} };
  const connection = new RtpConnection(handleOf(port), new SendQueues());
  connection.events = events;
  const send = (sequence) => peer.send(Buffer.of(0x80, 0, 0, sequence, ...Array(12).fill(0)), target, HOST);
  async function untilHeard(count, read) {
    for (read(); heard.length < count; read()) await sleep(2);
  }
  try {
    // This packet comes before the worker has been told of the peer.
    send(1);
    connection.listen();
    await sleep(20);
    connection.setPeer({ address: HOST, port: peer.address().port });
    await untilHeard(1, () => connection.poll());

    connection.poll();
    send(2);
    send(3);
    connection.send(Buffer.of(1));
    await once(peer, 'message');
    await sleep(2);
    expect(heard).toEqual([1]);
    await untilHeard(3, () => connection.poll());

    send(4);
    await untilHeard(4, () => connection.listen());
    expect(heard).toEqual([1, 2, 3, 4]);
    connection.poll();
  } finally {
    connection.close();
    peer.close();
  }
  connection.poll();
}, 30_000);

test('queued packets leave in order, and none early, while the event loop is blocked, unless retracted or closed', async () => {
  const ports = new RtpPorts(HOST, 30_002, 32_000);
  const transport = new RtpTransport(fileURLToPath(new URL('../../../dist/rtp-thread.js', import.meta.url)), console);
  const peer = await ports.bind();
  const reader = udpReaderOf(handleOf(peer));
  reader.pause();
  async function connect() {
    const port = await ports.bind();
    const connection = transport.open({ handle: handleOf(port), realign: false });
    connection.setPeer({ address: HOST, port: peer.address().port });
    peer.send(Buffer.of(0x80, ...Array(15).fill(0)), port.address().port, HOST);
    await until(() => connection.queue);
    return connection;
  }
  const packet = Buffer.alloc(2);
  function blockUntilPacket() {
    const deadline = Date.now() + 20_000;
    while (!reader.read(packet) && Date.now() < deadline)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    return packet[0];
  }
  const first = await connect();
  let second;
  try {
    const start = currentFrame();
    for (const number of [1, 2, 3, 4]) first.queue.push(Buffer.of(number), start + number);
    for (const number of [98, 99]) first.queue.push(Buffer.of(number), start + 5000);
    expect(first.queue.retract(2)).toBe(2);
    first.queue.push(Buffer.of(5), start + 5);
    for (const number of [1, 2, 3, 4, 5]) {
      expect(blockUntilPacket()).toBe(number);
      expect(currentFrame()).toBeGreaterThanOrEqual(start + number);
    }
    expect(first.queue.retract(5)).toBe(0);

    first.queue.push(Buffer.of(97), currentFrame() + 5000);
    first.close();
    // The next call gets the same queue, and perhaps the same descriptor.
    second = await connect();
    second.queue.push(Buffer.of(6), currentFrame());
    expect([blockUntilPacket(), first.queue]).toEqual([6, undefined]);
  } finally {
    for (const socket of [first, second, peer]) socket?.close();
  }
});
