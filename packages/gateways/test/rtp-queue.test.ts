import { currentFrame, RtpSession } from '@trunkline/sip';
import fc from 'fast-check';
import { sipMedia } from '../src/sip/media.ts';

const SILENT = 0xff;
const KEYS = { ours: Buffer.alloc(30, 1).toString('base64'), theirs: Buffer.alloc(30, 2).toString('base64') };
const MEDIA = {
  address: '192.0.2.1',
  port: 4000,
  codec: 'PCMU',
  payloadType: 0,
  eventType: 101,
  sends: true,
  receives: true,
};

let nowMs = 1e9;
const realTime = process.hrtime;
beforeAll(() => {
  process.hrtime = () => [Math.floor(nowMs / 1000), (nowMs % 1000) * 1e6];
});
afterAll(() => {
  process.hrtime = realTime;
});

/** An SRTP stream whose packets wait as they do for the RTP thread, and a peer that refuses a repeated index. */
function startCall() {
  const schedule = { ssrc: 7, createdAt: currentFrame(), origin: currentFrame() - 100 };
  const srtp = { suite: 'AES_CM_128_HMAC_SHA1_80', schedule };
  const peer = new RtpSession({ refuse() {} }, { ssrc: 1 });
  peer.setMedia({ ...MEDIA, srtp: { ...srtp, localKey: KEYS.theirs, remoteKey: KEYS.ours } });
  const [waiting, heard, marks] = [[], [], []];
  const queue = {
    push: (packet, frame) => waiting.push({ packet: Buffer.from(packet), frame }),
    retract: (packets) => waiting.splice(Math.max(0, waiting.length - packets)).length,
  };
  const writer = { queue, setPeer() {}, sendRtcp() {} };
  const stream = sipMedia.connect(writer, { started() {}, audio() {}, mark: () => marks.push(heard.length) }, null);
  let offers = 0;
  const negotiate = () =>
    stream.setMediaParams({
      ssrc: 1,
      trunk: String(offers++),
      media: { ...MEDIA, srtp: { ...srtp, localKey: KEYS.ours, remoteKey: KEYS.theirs } },
    });
  function pass(frames, stalled = false) {
    for (let left = frames; left > 0; left--) {
      nowMs += 20;
      while (waiting[0]?.frame <= currentFrame())
        heard.push({ ...peer.receive(waiting.shift().packet), at: currentFrame() });
      if (!stalled) stream.pace();
    }
  }
  negotiate();
  pass(40);
  return { stream, writer, schedule, heard, marks, negotiate, pass };
}

const soundIn = (packets) =>
  packets.flatMap(({ payloadType, payload }) =>
    payloadType === 0 ? [...payload].filter((byte) => byte !== SILENT) : [],
  );

test('a reply starts and stops with the next packet, and a stall of 200 ms in it is not heard', () => {
  const { stream, heard, marks, pass } = startCall();
  const from = heard.length;
  stream.play(Buffer.alloc(160 * 50, 1));
  pass(7);
  pass(9, true);
  pass(4);
  stream.clear();
  stream.mark('cleared');
  pass(10);
  expect(heard.slice(from).map(({ payload }) => payload[0])).toEqual([...Array(20).fill(1), ...Array(10).fill(SILENT)]);
  expect(marks).toEqual([from + 24]);
});

test('through any audio, short stalls and re-INVITEs, and then a key, the peer gets every byte once, in an unbroken stream', () => {
  const step = fc.oneof(
    fc.record({ type: fc.constant('play'), bytes: fc.integer({ min: 1, max: 4000 }) }),
    fc.record({ type: fc.constant('pass'), frames: fc.integer({ min: 1, max: 30 }) }),
    fc.record({ type: fc.constant('stall'), frames: fc.integer({ min: 1, max: 4 }) }),
    fc.constantFrom({ type: 'negotiate' }, { type: 'mark' }),
  );
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 40 }), (steps) => {
    const { stream, schedule, heard, marks, negotiate, pass } = startCall();
    const [played, playedAtMarks] = [[], []];
    for (const { type, bytes, frames } of steps) {
      if (type === 'play') {
        const audio = Array.from({ length: bytes }, (_, at) => (played.length + at) % 251);
        played.push(...audio);
        stream.play(Uint8Array.from(audio));
      } else if (type === 'mark') {
        playedAtMarks.push(played.length);
        stream.mark('');
      } else if (type === 'negotiate') negotiate();
      else pass(frames, type === 'stall');
      if (type === 'stall') pass(1);
    }
    pass(Math.ceil(played.length / 160) + 30);
    stream.sendDigits('1');
    pass(2);
    stream.play(Buffer.alloc(160, SILENT));
    pass(20);

    expect(Buffer.from(soundIn(heard)).equals(Buffer.from(played))).toBe(true);
    expect(marks.map((count, at) => soundIn(heard.slice(0, count)).length >= playedAtMarks[at])).toEqual(
      playedAtMarks.map(() => true),
    );
    expect(heard.filter(({ payloadType }) => payloadType === 101)).toHaveLength(7);
    const [first] = heard;
    const wrong = heard.filter(
      ({ sequence, timestamp, payloadType, at }, count) =>
        sequence !== first.sequence + count ||
        (payloadType === 0 && timestamp !== ((first.timestamp + 160 * count) | 0)) ||
        // A worker that takes the call over starts beyond the schedule, so no packet may leave ahead of it.
        sequence > at - schedule.origin,
    );
    expect(wrong.map(({ payload, ...header }) => header)).toEqual([]);
  });
  fc.assert(property, { seed: 20, numRuns: 60 });
});

test('speech that comes straight after a long stall is not sent with the times of the stall', () => {
  const { stream, heard, pass } = startCall();
  pass(100, true);
  const from = heard.length;
  stream.play(Buffer.alloc(160 * 20, 1));
  pass(30);
  const [last, next] = [heard[from - 1], heard[from]];
  const lateFrames = next.at - last.at - ((next.timestamp - last.timestamp) | 0) / 160;
  expect([next.marker, next.payload[0], lateFrames]).toEqual([true, 1, 5]);
  expect(soundIn(heard)).toHaveLength(160 * 20);
});

test('audio that comes in real time is encoded once, and speech follows a key without delay', () => {
  const { stream, writer, heard, pass } = startCall();
  const { retract } = writer.queue;
  let retracted = 0;
  for (let frame = 0; frame < 50; frame++) {
    stream.play(Buffer.alloc(160, 1));
    writer.queue.retract = (packets) => {
      retracted += packets;
      return retract(packets);
    };
    pass(1);
  }
  expect(retracted).toBe(0);

  pass(60);
  const from = heard.length;
  stream.sendDigits('1');
  stream.play(Buffer.alloc(160 * 10, SILENT));
  stream.play(Buffer.alloc(160 * 10, 2));
  pass(20);
  expect(heard.slice(from).findIndex(({ payload, payloadType }) => payloadType === 0 && payload[0] === 2)).toBe(10);
});

test('a call that has had no queue for a second tells the worker that it is unbuffered', () => {
  const { stream, writer } = startCall();
  stream.tick(0, 100);
  expect(stream.unbuffered).toBe(false);
  writer.queue = undefined;
  stream.tick(0, 10);
  expect(stream.unbuffered).toBe(false);
  stream.tick(0, 50);
  expect(stream.unbuffered).toBe(true);
});
