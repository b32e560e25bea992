import { createHmac } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { encode, pcm16 } from '@trunkline/audio';
import { OpusDecoder, readPacket } from '@trunkline/sip';
import fc from 'fast-check';
import { browserConfig } from '../src/browser/config.ts';
import { browserMedia } from '../src/browser/media.ts';
import { OpusTrack } from '../src/browser/webrtc/opus-track.ts';
import { keysOnlyAnswer, withPublicAddress } from '../src/browser/webrtc/sdp.ts';

const tone = (ms) =>
  encode(
    pcm16(24_000),
    Float32Array.from({ length: 24 * ms }, (_, i) => 0.3 * Math.sin(i / 10)),
  );

/** A worker's media, with peers that only note what they are given, and a clock that moves by ticks. */
function worker(webrtc = {}) {
  const peers = [];
  const media = browserMedia(browserConfig.parse({ webrtc }), () => (_ssrc, { packet: receive, closed: fail }) => {
    const decoder = new OpusDecoder(16_000);
    const peer = { offer: 'v=0', receive, fail, closed: false, frames: [], accept: (sdp) => sdp === 'good' };
    const isLoud = (audio) => new Int16Array(audio.slice().buffer).some((sample) => sample > 3000);
    peer.send = (packet) => peer.frames.push(isLoud(decoder.decode(readPacket(packet).payload))) > 0;
    peer.close = () => Object.assign(peer, { closed: true });
    return peers[peers.push(peer) - 1];
  });
  return { media, peers };
}

function connect({ media, peers } = worker()) {
  const call = { peers, sent: [], states: [], heardMs: 0, now: 0 };
  const stream = media.connect(
    { sendText: (text) => call.sent.push(JSON.parse(text)), sendBinary: ({ length }) => call.sent.push(length / 48) },
    {
      started() {},
      mark() {},
      audio: ({ length }) => (call.heardMs += length / 32),
      record: ({ state }) => call.states.push(state),
    },
    null,
  );
  const microphone = new OpusTrack(7, () => {});
  const offers = () => call.sent.filter(({ type }) => type === 'offer');
  const say = (message) => stream.receive(Buffer.from(JSON.stringify(message)), false);
  const run = (ms, arrives = () => false) => {
    for (let tick = 0; tick < ms / 20; tick++) {
      const packet = Buffer.from(microphone.packetOf(tone(20)));
      if (arrives(tick)) peers.at(-1).receive(packet);
      call.now += 20;
      stream.pace(call.now);
      stream.tick(call.now);
    }
  };
  const talk = (ms) => run(ms, () => true);
  const upgrade = () => {
    say({ type: 'answer', id: offers().at(-1).id, sdp: 'good' });
    talk(20);
  };
  /** Audio as its length in ms, and marks by name. */
  const played = () => call.sent.flatMap((item) => (typeof item === 'number' ? item : (item.name ?? [])));
  return Object.assign(call, { stream, offers, say, run, talk, upgrade, played });
}

function connected() {
  const call = connect();
  call.run(20);
  call.upgrade();
  return call;
}

test("the caller's audio comes from the WebSocket until the first packet, and then only from the peer", () => {
  const call = connect();
  call.run(20);
  call.stream.receive(Buffer.alloc(640), true);
  call.upgrade();
  call.stream.receive(Buffer.alloc(640), true);
  expect(call.heardMs).toBe(40);
  expect(call.sent.at(-1)).toEqual({ type: 'heartbeat', webrtc: true });
});

test('lost packets are filled in, so the audio keeps its length', () => {
  const call = connected();
  call.run(1000, (tick) => ![5, 20, 21, 22].includes(tick));
  expect(call.heardMs).toBe(1020);
});

test.each([
  ['its mark', (call) => call.say({ type: 'mark', name: 'first' }), 400],
  ['half a second, if the mark is late', () => {}, 800],
])('a sentence that began on the WebSocket ends there, and the next waits for %s', (_, returnMark, waitMs) => {
  const call = connect();
  call.run(20);
  call.stream.play(tone(200));
  call.upgrade();
  call.stream.play(tone(120));
  call.stream.mark('first');
  call.stream.play(tone(100));
  call.stream.mark('second');
  call.talk(400);
  expect(call.played()).toEqual([200, 120, 'first']);
  returnMark(call);
  call.talk(700);
  expect(call.peers[0].frames.indexOf(true) * 20).toBe(waitMs);
  expect(call.played().at(-1)).toBe('second');
});

test('a clear silences the peer within the frame that the encoder holds', () => {
  const call = connected();
  call.stream.play(tone(400));
  call.talk(100);
  call.stream.clear();
  call.talk(300);
  expect(call.peers[0].frames.slice(0, 5)).toEqual(Array(5).fill(true));
  expect(call.peers[0].frames.slice(6)).not.toContain(true);
});

test('when packets stop, the rest of the sentence and its mark go over the WebSocket, and a new offer follows', () => {
  const call = connected();
  call.run(300);
  call.stream.play(tone(400));
  call.stream.mark('end');
  call.run(100);
  expect(call.played()).toEqual([300, 'end']);
  expect(call.peers[0].closed).toBe(true);
  expect(call.sent.findLast(({ type }) => type === 'heartbeat')).toEqual({ type: 'heartbeat' });
  call.run(500);
  call.upgrade();
  expect(call.states).toEqual(['connected', 'lost', 'connected']);
});

test('a page that closes its peer gets a heartbeat at once, which shows that its socket works', () => {
  const call = connected();
  call.say({ type: 'peer_closed', id: call.offers()[0].id });
  expect(call.sent.at(-1)).toEqual({ type: 'heartbeat' });
});

test('a flood of packets ends the peer connection and not the call', () => {
  const call = connected();
  for (let count = 0; count < 600; count++) call.peers[0].receive(Buffer.alloc(20));
  call.talk(20);
  expect(call.states).toEqual(['connected', 'lost']);
});

test.each([
  ['no_answer', () => {}],
  ['no_answer', (call) => call.say({ type: 'answer', id: call.offers()[0].id + 1, sdp: 'good' })],
  ['no_answer', (call) => call.say({ type: 'answer', id: call.offers()[0].id, sdp: 'x'.repeat(4000) })],
  ['unreachable', (call) => call.say({ type: 'answer', id: call.offers()[0].id, sdp: 'good' })],
])('a connection that never comes up is closed, and is recorded as %s', (state, act) => {
  const call = connect();
  call.run(20);
  act(call);
  call.stream.pace(11_000);
  expect(call.states).toEqual([state]);
  expect(call.peers[0].closed).toBe(true);
});

test('a failed handshake is tried again soon, and then ever more seldom', () => {
  const call = connect();
  const offeredAt = [];
  for (let now = 20; now < 60_000; now += 20) {
    call.stream.receive(Buffer.alloc(640), true);
    call.stream.pace(now);
    if (call.peers.length > offeredAt.length) offeredAt.push(Math.round(now / 500) / 2);
    call.peers.at(-1).fail();
  }
  expect(offeredAt).toEqual([0, 0.5, 2.5, 10.5, 42.5]);
});

test('a call that leaves the worker sends the page back to the WebSocket, and makes no more offers', () => {
  const call = connected();
  call.stream.close();
  expect(call.sent.at(-1)).toEqual({ type: 'heartbeat' });
  call.run(1000);
  expect(call.peers.map(({ closed }) => closed)).toEqual([true]);
});

test("a worker's calls take turns to open their connections", () => {
  const shared = worker();
  const calls = [connect(shared), connect(shared), connect(shared)];
  for (const count of [1, 2, 3]) {
    for (const call of calls) call.run(20);
    expect(shared.peers).toHaveLength(count);
  }
});

test('an offer names only the servers of the config, with a password that expires soon after the longest call', () => {
  const offerWith = (webrtc) => {
    const call = connect(worker(webrtc));
    call.run(20);
    return call.offers()[0];
  };
  expect(offerWith({}).iceServers).toEqual([]);
  const iceServers = [{ urls: 'stun:stun.example.com' }, { urls: ['turn:turn.example.com:3478'], secret: 'shared' }];
  const [stun, { username, ...turn }] = offerWith({ iceServers }).iceServers;
  expect(stun).toEqual(iceServers[0]);
  const credential = createHmac('sha1', 'shared').update(username).digest('base64');
  expect(turn).toEqual({ urls: iceServers[1].urls, credential });
  expect(Math.round((username.split(':')[0] - Date.now() / 1000) / 60)).toBe(11);
});

test.each([
  [{ iceServers: [{ urls: 'turn.example.com' }] }, /such as stun:/],
  [{ iceServers: [{ urls: ['turn://turn.example.com'], secret: 's' }] }, /such as stun:/],
  [{ iceServers: [{ urls: 'turn:turn.example.com' }] }, /either secret, or username and credential/],
  [{ iceServers: [{ urls: 'turn:turn.example.com', secret: 's', username: 'u' }] }, /either secret/],
  [{ iceServers: [{ urls: 'stun:stun.example.com' }], relayOnly: true }, /needs a TURN server/],
  [{ publicAddress: 'voice.example.com' }, /not an IP address/],
])('the config %j is refused', (webrtc, message) => {
  expect(browserConfig.safeParse({ webrtc }).error.issues[0].message).toMatch(message);
});

test("nothing of a page's answer but its keys reaches the library", () => {
  const keys = [
    'a=ice-ufrag:abcd',
    `a=ice-pwd:${'p'.repeat(22)}`,
    `a=fingerprint:sha-256 ${'AB:'.repeat(31)}AB`,
    'a=setup:active',
  ];
  const clean = keysOnlyAnswer(keys.join('\r\n'));
  expect(clean).toContain(keys.join('\r\n'));
  const aimed = fc.ipV4().map((ip) => `a=candidate:1 1 UDP 1 ${ip} 53 typ host\nc=IN IP4 ${ip}`);
  fc.assert(
    fc.property(fc.array(fc.oneof(aimed, fc.string())), fc.constantFrom('\n', '\r\n', '\r'), (others, newline) => {
      expect(keysOnlyAnswer([...others, ...keys, ...others].join(newline))).toBe(clean);
    }),
    { seed: 1 },
  );
  expect(keysOnlyAnswer(keys.slice(1).join('\r\n'))).toBeUndefined();
});

test("a public address replaces all of the machine's own", () => {
  const own = ['a=candidate:1 1 UDP 9 10.0.0.5 20002 typ host', 'a=candidate:2 1 UDP 8 fd00::5 20002 typ host'];
  expect(withPublicAddress(['c=IN IP6 fd00::5', ...own, 'a=end-of-candidates'].join('\r\n'), '203.0.113.7')).toBe(
    'c=IN IP4 203.0.113.7\r\na=candidate:1 1 UDP 9 203.0.113.7 20002 typ host\r\na=end-of-candidates',
  );
});

test('a worker that can open no port says so as it starts', async () => {
  const taken = createSocket('udp4').bind(0, '127.0.0.1');
  await once(taken, 'listening');
  const { port } = taken.address();
  const config = browserConfig.parse({ webrtc: { host: '127.0.0.1', ports: { min: port, max: port } } });
  expect(() => browserMedia(config)).toThrow(`no UDP port from ${port} to ${port} on 127.0.0.1`);
  taken.close();
});
