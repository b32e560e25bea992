import { addAbortListener, once } from 'node:events';
import { signTwilio } from '@trunkline/gateways';
import { WebSocket } from 'ws';
import { AUTH_TOKEN } from '../../test/support/cluster.ts';
import { NESTED, type Peer } from './peer.ts';

const FRAME_MS = 20;
const message = (event: string, fields: object) => JSON.stringify({ event, streamSid: 'MZ1', ...fields });
const media = (bytes: number) => message('media', { media: { payload: Buffer.alloc(bytes, 0xff).toString('base64') } });
const FRAME = media(160);
const PCM_FRAME = Buffer.alloc(640);

async function twilioStream({ webhookUrl }): Promise<WebSocket> {
  const body = new URLSearchParams({ CallSid: `CA${crypto.randomUUID()}`, From: '+12025550100', To: '+12025550199' });
  const headers = { 'x-twilio-signature': signTwilio(AUTH_TOKEN, webhookUrl, body) };
  const answer = await (await fetch(webhookUrl, { method: 'POST', headers, body })).text();
  const url = /<Stream url="([^"]+)"/.exec(answer)?.[1];
  if (!url) throw new Error('no seat');
  return new WebSocket(url, { headers: { 'x-twilio-signature': signTwilio(AUTH_TOKEN, url) } });
}

async function browserStream({ publicUrl }): Promise<WebSocket> {
  const { url } = await (await fetch(`${publicUrl}/browser/answer?agent=talkative`, { method: 'POST' })).json();
  if (!url) throw new Error('no seat');
  return new WebSocket(url);
}

type Act = (socket: WebSocket) => void;

/** Opens a stream, does `first`, and then `eachFrame` until the server closes it. */
function onStream(open: (cluster) => Promise<WebSocket>, first: Act, eachFrame?: Act): Peer['run'] {
  return async (cluster, signal) => {
    const socket = (await open(cluster)).on('error', () => {});
    await once(socket, 'open');
    const leave = () => socket.terminate();
    const watch = addAbortListener(signal, leave);
    first(socket);
    const timer = eachFrame && setInterval(eachFrame, FRAME_MS, socket);
    const code = await new Promise((resolve) => socket.on('close', resolve));
    clearInterval(timer);
    watch[Symbol.dispose]();
    return `close ${code}`;
  };
}

const nothing = () => {};
const start: Act = (socket) => socket.send(FRAME);
const times =
  (count: number, act: Act): Act =>
  (socket) => {
    for (let done = 0; done < count; done++) act(socket);
  };
const twilio = (eachFrame?: Act) => onStream(twilioStream, start, eachFrame);
const browser = (eachFrame?: Act) => onStream(browserStream, nothing, eachFrame);
const RATE = { limit: '250 a second, after 2,000', allowedMs: 500 };

export const streamPeers: Peer[] = [
  { name: 'Twilio: never starts', limit: '10 s', allowedMs: 10_000, run: onStream(twilioStream, nothing) },
  { name: 'Twilio: vanishes', limit: '30 s', allowedMs: 30_000, run: twilio() },
  {
    name: 'Twilio: never finishes a message',
    limit: '30 s',
    allowedMs: 30_000,
    run: onStream(twilioStream, (socket) => {
      start(socket);
      socket.send('{', { fin: false });
    }),
  },
  {
    name: 'Twilio: endless fragments',
    limit: '256',
    run: twilio(times(100, (socket) => socket.send('', { fin: false }))),
  },
  { name: 'Twilio: a message of 1 MB', limit: '64 KiB', run: twilio((socket) => socket.send(media(750_000))) },
  { name: 'Twilio: floods with audio', limit: '15 s ahead', run: twilio(times(100, start)) },
  { name: 'Twilio: floods with pings', ...RATE, run: twilio(times(100, (socket) => socket.ping())) },
  {
    name: 'Twilio: floods with digits',
    ...RATE,
    run: twilio(times(100, (socket) => socket.send(message('dtmf', { dtmf: { digit: '1' } })))),
  },
  {
    name: 'Twilio: JSON 30,000 deep, 200 a second',
    limit: '256 arrays and objects',
    allowedMs: 500,
    run: twilio(times(4, (socket) => socket.send(NESTED))),
  },
  { name: 'Browser: vanishes', limit: '15 s', allowedMs: 15_000, run: browser() },
  { name: 'Browser: JSON 30,000 deep', limit: '512 bytes', run: browser((socket) => socket.send(NESTED)) },
  {
    name: 'Browser: floods with audio',
    limit: '15 s ahead',
    run: browser(times(100, (socket) => socket.send(PCM_FRAME))),
  },
  {
    name: 'Browser: never reads',
    limit: "256 KiB, after the kernel's buffers",
    // The kernel may hold 4 MiB, which the greeting and the answers to these pings fill in about a minute.
    allowedMs: 70_000,
    run: onStream(
      browserStream,
      (socket) => socket.pause(),
      (socket) => {
        socket.send(PCM_FRAME);
        for (let ping = 0; ping < 4; ping++) socket.ping(PCM_FRAME.subarray(0, 125));
      },
    ),
  },
];
