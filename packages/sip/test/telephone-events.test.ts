import { TELEPHONE } from '@trunkline/audio';
import { RtpReceiver } from '@trunkline/sip';
import fc from 'fast-check';
import { datagramOf, packetsFor } from './key-presses.ts';

const TERMS = { codec: 'PCMU', payloadType: 0, eventType: 101, sends: true };

/** One packet for each tick, where a hole is a tick with none. A new receiver takes over before packet `moveAt`. */
function digitsIn(packets, { moveAt, negotiated = TERMS } = {}) {
  let digits = '';
  const open = () => {
    const receiver = new RtpReceiver(TELEPHONE, { audio() {}, digit: (digit) => (digits += digit) });
    receiver.setMedia(negotiated);
    return receiver;
  };
  let receiver = open();
  for (const [index, packet] of [...packets, ...Array(20)].entries()) {
    if (index === moveAt) {
      const saved = JSON.stringify(receiver.events.state);
      receiver = open();
      receiver.events.state = JSON.parse(saved);
    }
    if (packet) receiver.receive(datagramOf(packet));
    receiver.tick();
  }
  return digits;
}

const press = (key, rest) => ({ key, frames: 5, pauseFrames: 3, ...rest });
const presses = fc.array(
  fc.record({
    key: fc.constantFrom(...'1112#'),
    frames: fc.integer({ min: 3, max: 12 }),
    pauseFrames: fc.integer({ min: 1, max: 15 }),
  }),
  { minLength: 1, maxLength: 6 },
);
const origin = fc.record({
  sequence: fc.constantFrom(0, 30_000, 65_520),
  timestamp: fc.constantFrom(0, 2 ** 31 - 900, 2 ** 32 - 900),
});
const keysOf = (all) => all.map(({ key }) => key).join('');
const check = (...parts) => fc.assert(fc.property(...parts), { seed: 4733, numRuns: 300 });

/** Each changes one event packet. `index` counts the packets of its press, and `repeat` those of its end. */
const QUIRKS = {
  'keeps to the RFC': () => ({}),
  'adds a frame to the timestamp of each repeated end': (p) => ({ timestamp: p.timestamp + 160 * p.repeat }),
  'adds the duration to it': (p) => ({ timestamp: p.timestamp + p.duration * p.repeat }),
  'stamps repeated ends by its clock': (p) => (p.repeat > 0 ? { timestamp: p.clock } : {}),
  'stamps all ends by its clock': (p) => (p.end ? { timestamp: p.clock } : {}),
  'stamps every packet by its clock': (p) => ({ timestamp: p.clock }),
  'jumps in its timestamps in mid-press': (p) => (p.index > 1 ? { timestamp: p.timestamp + 1e6 } : {}),
  'sets no marker': () => ({ marker: false }),
  'sets the marker on every packet': () => ({ marker: true }),
  'never sets the end bit': () => ({ end: false }),
  'leaves the duration at 0 until the end': (p) => (p.end ? {} : { duration: 0 }),
};

describe.each(Object.entries(QUIRKS))('from a sender that %s, each press counts once', (_, quirk) => {
  const sent = (all, options) => packetsFor(all, options).map((p) => (p?.key ? { ...p, ...quirk(p) } : p));

  test('with audio between presses or without, and across a move at any packet', () => {
    check(presses, origin, fc.boolean(), fc.nat(60), (all, origin, audio, moveAt) => {
      expect(digitsIn(sent(all, { ...origin, audio }), { moveAt })).toBe(keysOf(all));
    });
  });

  test('when any two packets are lost', () => {
    check(presses, origin, fc.array(fc.nat(40), { minLength: 2, maxLength: 2 }), (all, origin, lost) => {
      expect(digitsIn(sent(all, origin).map((p, i) => (lost.includes(i) ? undefined : p)))).toBe(keysOf(all));
    });
  });

  test('when packets are swapped, doubled or very late', () => {
    const moves = fc.array(fc.tuple(fc.nat(60), fc.integer({ min: 1, max: 7 }), fc.boolean()), { maxLength: 3 });
    check(presses, origin, moves, (all, origin, moves) => {
      const packets = sent(all, origin);
      for (const [from, by, doubled] of moves) {
        packets.splice(from + by, 0, doubled ? packets[from] : packets.splice(from, 1)[0]);
      }
      expect(digitsIn(packets)).toBe(keysOf(all));
    });
  });
});

test('a press counts once whichever of its packets arrive, if any does', () => {
  check(presses, origin, fc.infiniteStream(fc.boolean()), (all, origin, fates) => {
    const packets = packetsFor(all, origin).map((p) => (p?.key && fates.next().value ? undefined : p));
    const arrived = all.filter((_, index) => packets.some((p) => p?.press === index));
    expect(digitsIn(packets)).toBe(keysOf(arrived));
  });
});

test.each([
  ['its start', (p) => !p.end],
  ['its end', (p) => p.end],
])('the same key twice is two presses when each loses %s', (_, isLost) => {
  check(presses, fc.boolean(), (all, audio) => {
    expect(digitsIn(packetsFor(all, { audio }).map((p) => (p?.key && isLost(p) ? undefined : p)))).toBe(keysOf(all));
  });
});

test('a change of source at any packet adds no press and loses none', () => {
  check(presses, fc.nat(40), (all, from) => {
    const renumbered = (p) => ({ ...p, ssrc: 9, sequence: p.sequence + 20_000, timestamp: p.timestamp + 5e6 });
    expect(digitsIn(packetsFor(all).map((p, i) => (p && i >= from ? renumbered(p) : p)))).toBe(keysOf(all));
  });
});

test('a key that is held for 20 s counts once, even if the packets around a new segment are lost', () => {
  const packets = packetsFor([press('5', { frames: 1000 }), press('5')]);
  expect(new Set(packets.filter(({ press }) => press === 0).map(({ timestamp }) => timestamp)).size).toBe(3);
  expect(digitsIn(packets)).toBe('55');
  expect(digitsIn(packets.map((p, i) => (i > 405 && i < 415 ? undefined : p)))).toBe('55');
});

test('a sender that gives every press the same timestamp is understood', () => {
  expect(digitsIn(packetsFor([...'1121'].map((key) => press(key))).map((p) => ({ ...p, timestamp: 0 })))).toBe('1121');
});

test('a recorded press that is replayed with the same numbers counts each time, but one stray packet does not', () => {
  const once = packetsFor([press('7')], { audio: false });
  const pause = Array(15);
  expect(digitsIn([...once, ...pause, ...once, ...pause, ...once, ...pause, once[0]])).toBe('777');
});

test('events that share a packet each count, and padding or a hook flash does not', () => {
  const packet = (sequence, hex) => ({ sequence, timestamp: 8000 * sequence, payload: Buffer.from(hex, 'hex') });
  expect(digitsIn([packet(1, '018a0320028a0320'), packet(2, '038a032000000000'), packet(3, '108a0320')])).toBe('123');
});

test('what is saved of a press does not show its key', () => {
  const saved = [...'19'].map((key) => {
    const receiver = new RtpReceiver(TELEPHONE, { audio() {}, digit() {} });
    receiver.setMedia(TERMS);
    receiver.receive(datagramOf(packetsFor([press(key)]).find((p) => p.key)));
    return receiver.events.state;
  });
  expect([saved[0].length, saved[0]]).toEqual([1, saved[1]]);
});
