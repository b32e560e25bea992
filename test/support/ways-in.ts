import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { audioSocketDialer, Caller, GATEWAY_NAMES, gatewayDialer, sipDialer } from '@trunkline/simulator';
import { peerAt } from '@trunkline/sip';
import { until } from './until.ts';

export const SECRET = 'a-secret-of-some-length';

/** A WebSocket close with code 1011, as from a gateway whose stream broke. */
const BROKEN_STREAM = Uint8Array.of(0x88, 0x82, 0, 0, 0, 0, 0x03, 0xf3);

export async function place(dialer) {
  const caller = new Caller(dialer);
  await caller.answered;
  return caller;
}

function webSocket(gateway, urlOn) {
  const dialer = (cluster, options) =>
    gatewayDialer(gateway, urlOn(cluster, options.from), { authToken: SECRET, ...options });
  return {
    gateway,
    dialer,
    pressesByMessage: gateway === 'plivo',
    stranger: (cluster) => dialer(cluster, { authToken: `${SECRET}!` }),
    malformed: [
      (caller) => caller.sendRaw('{"event":'),
      (caller) => caller.sendBytes(Buffer.from('GET / HTTP/1.1\r\n\r\n')),
    ],
    oversized: (caller) =>
      caller.sendRaw(
        ['twilio', 'telnyx', 'plivo', 'exotel'].includes(gateway) ? ' '.repeat(70_000) : new Uint8Array(70_400),
      ),
  };
}

function afterWebhook(gateway) {
  const way = webSocket(gateway, ({ publicUrl }) => `${publicUrl}/${gateway}/answer`);
  return {
    ...way,
    name: gateway,
    transfers: true,
    breakStream: (caller) => caller.sendBytes(BROKEN_STREAM),
    async replay(cluster) {
      let url;
      const first = await place(way.dialer(cluster, { onStream: (given) => (url = given) }));
      const { ending } = await place(gatewayDialer(gateway, url, { authToken: SECRET }));
      return { first, refused: /403/.test(ending?.detail) };
    },
  };
}

function unannounced(gateway) {
  const urlOn = ({ publicUrl }, from) =>
    `${publicUrl.replace('http', 'ws')}/${gateway}/stream?${new URLSearchParams({ from })}`;
  return { ...webSocket(gateway, urlOn), name: `${gateway} with no webhook` };
}

const credentials = { username: 'pbx', password: SECRET };

const sip = {
  name: 'sip',
  gateway: 'sip',
  transfers: true,
  pressesByMessage: true,
  /** Anyone can send to a UDP port, so what makes no sense is dropped and the call goes on. */
  ignoresJunk: true,
  dialer: ({ doors }, { from, onDigit }) => sipDialer(doors.sip, { credentials, from, onDigit }),
  stranger: ({ doors }) => sipDialer(doors.sip, { credentials: { ...credentials, password: 'another' } }),
  malformed: [(caller) => caller.sendRaw(Uint8Array.of(0x90, 0, 1))],
  oversized: (caller) => caller.sendRaw(new Uint8Array(60_000).fill(0x80)),
  async replay({ doors }) {
    const port = peerAt(doors.sip).port;
    let sent = '';
    const tap = createServer((socket) => {
      const onward = connect(port, '127.0.0.1');
      for (const end of [socket, onward]) end.on('error', () => {}).unref();
      socket
        .on('data', (data) => (sent += data))
        .pipe(onward)
        .pipe(socket);
    });
    await once(tap.listen(0, '127.0.0.1').unref(), 'listening');
    const first = await place(sipDialer(`sip:127.0.0.1:${tap.address().port};transport=tcp`, { credentials }));
    const invite = sent.split(/^(?=[A-Z]+ sip:)/m).find((request) => /^INVITE.*Authorization:/s.test(request));
    let answers = '';
    const again = connect(port, '127.0.0.1').on('data', (data) => (answers += data));
    again.write(invite.replace('Call-ID: ', 'Call-ID: x').replace('z9hG4bK', 'z9hG4bKx'));
    const [, status] = await until(() => /SIP\/2.0 ([2-6]\d\d)/.exec(answers));
    again.destroy();
    tap.close();
    return { first, refused: status === '401' };
  },
};

const audiosocket = {
  name: 'audiosocket',
  gateway: 'audiosocket',
  transfers: true,
  dialer: ({ doors }, { from }) => audioSocketDialer(doors.audiosocket, { ask: { from } }),
  /** It has only an allow-list, which on `guarded` leaves this machine out. */
  stranger: (_cluster, guarded) => audioSocketDialer(guarded.doors.audiosocket, { ask: {} }),
  malformed: [(caller) => caller.sendRaw(Uint8Array.of(0x42, 0, 1, 0))],
  oversized: (caller) => caller.sendRaw(Buffer.concat([Buffer.of(0x10, 0xff, 0xff), Buffer.alloc(0xffff)])),
  /** It has no token, but a UUID that is seen on the wire must not take over its call. */
  async replay(cluster) {
    const first = await place(audioSocketDialer(cluster.doors.audiosocket, { ask: {} }));
    const calls = () => cluster.get('/v1/calls');
    await until(async () => (await calls()).some(({ id }) => id === first.callId));
    const again = connect(Number(new URL(cluster.doors.audiosocket).port), '127.0.0.1').resume();
    again.write(Buffer.from(`010010${first.callId.replaceAll('-', '')}`, 'hex'));
    await until(async () =>
      (await calls()).some(({ id, gateway }) => gateway === 'audiosocket' && id !== first.callId),
    );
    again.destroy();
    return { first, refused: first.connected && first.reconnects === 0 };
  },
};

/** Every way that a phone call comes in, with what sets each apart in the contract. */
export const WAYS = [
  ...GATEWAY_NAMES.map(afterWebhook),
  ...['exotel', 'asterisk', 'freeswitch'].map(unannounced),
  sip,
  audiosocket,
];
