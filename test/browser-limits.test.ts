// What a client other than our own may try against the browser gateway.
import { once } from 'node:events';
import { startSimulatedProviders } from '@trunkline/simulator';
import { WebSocket } from 'ws';
import { startCluster } from './support/cluster.ts';
import { until } from './support/until.ts';

const FRAME = Buffer.alloc(640);

let providers;
let cluster;

const post = (url = `${cluster.publicUrl}/browser/answer`, headers = {}) => fetch(url, { method: 'POST', headers });

async function open(url) {
  const socket = new WebSocket(url);
  const closeCode = once(socket, 'close').then(([code]) => code);
  const messages = [];
  socket.on('message', (data, binary) => binary || messages.push(JSON.parse(data)));
  await once(socket, 'open');
  return { socket, closeCode, messages };
}

/** Asks until it has a seat, since the last test's call may still hold the only one. */
function dial() {
  return until(async () => {
    const answer = await (await post()).json();
    return answer.url && { ...answer, ...(await open(answer.url)) };
  });
}

function keepSending(socket) {
  const timer = setInterval(() => socket.send(FRAME), 20);
  socket.on('close', () => clearInterval(timer));
}

beforeAll(async () => {
  providers = await startSimulatedProviders();
  cluster = await startCluster({
    maxCallsPerWorker: 1,
    agents: { default: { ...providers.agent, phrases: { lengthLimit: 'Time.' } } },
    gateways: { browser: { maxCallMs: 3000, noAudioMs: 2000 } },
  });
}, 90_000);

afterAll(() => Promise.all([cluster?.close(), providers?.close()]));

test('another site is refused', async () => {
  expect((await post(undefined, { origin: 'https://other.example' })).status).toBe(403);
});

test('audio faster than real time ends the call', async () => {
  const { socket, closeCode } = await dial();
  for (let frame = 0; frame < 1500; frame++) socket.send(FRAME);
  expect(await closeCode).toBe(4400);
});

test('no audio ends the call', async () => {
  expect(await (await dial()).closeCode).toBe(4408);
});

test('a call holds its seat until the length cap, and neither of its URLs brings it back', async () => {
  const { url, resumeUrl, socket, closeCode, messages } = await dial();
  keepSending(socket);
  expect((await post()).status).toBe(429);

  expect(await closeCode).toBe(1000);
  expect(messages.at(-1)).toEqual({ type: 'ended', reason: 'length_limit' });
  expect(await (await post(resumeUrl)).json()).toEqual({ type: 'ended' });
  await until(async () => (await (await open(url)).closeCode) === 4401);
});

test('with a public address and no secret, the server does not start', async () => {
  const config = {
    publicUrl: 'https://voice.example.com',
    agents: { default: providers.agent },
    gateways: { browser: {} },
  };
  await expect(startCluster(config)).rejects.toThrow(/gateways\.browser has no secret/);
});
