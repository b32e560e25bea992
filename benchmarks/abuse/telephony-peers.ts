import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { audioSocketDialer, Caller, type Dialer, describeEnding, sipDialer } from '@trunkline/simulator';
import { peerAt } from '@trunkline/sip';
import { sparseDialer } from '../support/sparse-dialer.ts';
import { type Conduct, FLOOD_MS, overTcp, type Peer } from './peer.ts';

const FRAME_MS = 20;
const RTP_PACKET = Buffer.concat([Buffer.of(0x80, 0), Buffer.alloc(170, 0xff)]);
const AUDIO_FRAME = Buffer.concat([Buffer.of(0x10, 1, 64), Buffer.alloc(320)]);

function options(transport: string, port: number, id: number | string): string {
  return [
    'OPTIONS sip:127.0.0.1 SIP/2.0',
    `Via: SIP/2.0/${transport} 127.0.0.1:${port};rport;branch=z9hG4bK${id}`,
    'From: <sip:peer@127.0.0.1>;tag=1',
    'To: <sip:127.0.0.1>',
    `Call-ID: ${id}`,
    'CSeq: 1 OPTIONS',
    'Content-Length: 0\r\n\r\n',
  ].join('\r\n');
}

const toDoor = (door: string, conduct: Conduct) => (cluster, signal) =>
  overTcp(cluster.doors[door].replace(/^sip:/, ''), conduct, signal);

/** Places a call, and does `eachFrame` until the server ends it. */
function inCall(dialerFor: (cluster) => Dialer, eachFrame?: (caller: Caller) => void): Peer['run'] {
  return async (cluster, signal) => {
    const caller = new Caller(dialerFor(cluster), { record: false });
    const leave = () => caller.hangUp();
    signal.addEventListener('abort', leave);
    await caller.answered;
    const timer = eachFrame && setInterval(eachFrame, FRAME_MS, caller);
    const ending = await caller.ended;
    clearInterval(timer);
    signal.removeEventListener('abort', leave);
    return describeEnding(ending);
  };
}

const sip = ({ doors }) => sipDialer(doors.sip);
const audioSocket = ({ doors }) => audioSocketDialer(doors.audiosocket, {});
const vanishing = (dialerFor) => inCall((cluster) => sparseDialer(dialerFor(cluster), (frame) => frame < 10));
const flooding = (dialerFor, bytes: Buffer) =>
  inCall(dialerFor, (caller) => {
    for (let sent = 0; sent < 100; sent++) caller.sendBytes(bytes);
  });

const WHOLE_MESSAGE = { limit: '10 s for a message', allowedMs: 10_000 };
const SILENCE = { limit: '30 s', allowedMs: 30_000 };
const FIRST_LINE = 'INVITE sip:127.0.0.1 SIP/2.0\r\n';

export const telephonyPeers: Peer[] = [
  { name: 'SIP: says nothing', ...WHOLE_MESSAGE, run: toDoor('sip', {}) },
  { name: 'SIP: trickles', ...WHOLE_MESSAGE, run: toDoor('sip', { opening: FIRST_LINE, repeated: 'a', everyMs: 500 }) },
  {
    name: 'SIP: endless headers',
    limit: '16 KiB',
    run: toDoor('sip', { opening: FIRST_LINE, repeated: 'a'.repeat(65_536) }),
  },
  {
    name: 'SIP: floods over TCP, and never reads',
    limit: "1 MiB, after the kernel's buffers",
    allowedMs: 5000,
    run: (cluster, signal) => {
      const repeated = Buffer.from(options('TCP', peerAt(cluster.doors.sip).port, 'same').repeat(300));
      return toDoor('sip', { repeated, neverReads: true })(cluster, signal);
    },
  },
  {
    name: 'SIP: 2,000 OPTIONS a second over UDP',
    limit: 'each is answered',
    allowedMs: FLOOD_MS,
    async run({ doors }) {
      const socket = createSocket('udp4');
      await once(socket.bind(0, '127.0.0.1'), 'listening');
      const [from, to] = [socket.address().port, peerAt(doors.sip).port];
      let status = 'ignored';
      socket.once('message', (answer) => (status = answer.toString('latin1', 8, 11)));
      const timer = setInterval(() => {
        for (let sent = 0; sent < 40; sent++) socket.send(options('UDP', from, crypto.randomUUID()), to, '127.0.0.1');
      }, FRAME_MS);
      await sleep(FLOOD_MS);
      clearInterval(timer);
      socket.close();
      return status;
    },
  },
  { name: 'RTP: vanishes', ...SILENCE, run: vanishing(sip) },
  { name: 'RTP: floods', limit: '250 a second, after 2,000', allowedMs: 500, run: flooding(sip, RTP_PACKET) },
  { name: 'AudioSocket: says nothing', limit: '5 s', allowedMs: 5000, run: toDoor('audiosocket', {}) },
  { name: 'AudioSocket: vanishes', ...SILENCE, run: vanishing(audioSocket) },
  { name: 'AudioSocket: floods with audio', limit: '15 s ahead', run: flooding(audioSocket, AUDIO_FRAME) },
];
