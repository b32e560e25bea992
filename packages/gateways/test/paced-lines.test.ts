import { TELEPHONE } from '@trunkline/audio';
import { gatewayListeners, gatewayMedia, gatewaysConfig, MalformedMessage } from '@trunkline/gateways';
import fc from 'fast-check';
import { mutationsOf } from '../../sip/test/mutations.ts';
import { FramePacer } from '../src/frame-pacer.ts';

function startPacer() {
  const sent = [];
  const pacer = new FramePacer(TELEPHONE, {
    frame: (audio) => sent.push(Buffer.from(audio)),
    skipped: (frames) => sent.push({ skipped: frames }),
    mark: (name) => sent.push(name),
  });
  return { pacer, sent };
}

describe('the pacer', () => {
  test('sends one frame a tick however the ticks wander, once it has found their pace', () => {
    const property = fc.property(fc.array(fc.nat(18), { minLength: 50 }), (lateness) => {
      const { pacer, sent } = startPacer();
      for (const [tick, lateMs] of lateness.entries()) pacer.tick(20 * tick + lateMs);
      expect(sent).toHaveLength(lateness.length);
    });
    fc.assert(property, { seed: 20 });
  });

  test('makes up a short stall, and skips most of a long one', () => {
    const { pacer, sent } = startPacer();
    for (const now of [0, 80]) pacer.tick(now);
    expect(sent.splice(0)).toHaveLength(5);
    pacer.tick(1080);
    expect([sent[0], sent.length]).toEqual([{ skipped: 45 }, 6]);
  });

  test('pads the last frame, marks it once the peer has played it, and falls silent on a clear', () => {
    const { pacer, sent } = startPacer();
    pacer.play(Buffer.alloc(200, 1));
    pacer.mark('first');
    pacer.play(Buffer.alloc(0));
    for (let now = 0; now < 100; now += 20) pacer.tick(now);
    expect(Buffer.concat(sent.slice(0, 5))).toEqual(Buffer.concat([Buffer.alloc(200, 1), Buffer.alloc(600, 0xff)]));
    pacer.play(Buffer.alloc(1000, 1));
    pacer.clear();
    pacer.tick(100);
    expect(sent.slice(5)).toEqual(['first', Buffer.alloc(160, 0xff)]);
  });
});

describe('AudioSocket', () => {
  const media = gatewayMedia(gatewaysConfig.parse({ audiosocket: {} })).get('audiosocket');
  const audio = (fill) => Buffer.concat([Buffer.of(0x10, 1, 64), Buffer.alloc(320, fill)]);
  const STREAM = Buffer.concat([audio(1), Buffer.from('\x03\x00\x01#', 'latin1'), audio(0x10), audio(3)]);

  function connect(realign = false) {
    const heard = [];
    const events = {
      started() {},
      audio: (bytes) => heard.push(`${bytes.length} of ${bytes[0]}`),
      digit: (digit) => heard.push(digit),
      ended: ({ reason }) => heard.push(reason),
    };
    const stream = media.connect({}, events, null);
    const reader = media.reader((frame) => stream.receive(frame, true), realign);
    return { heard, reader, stream, push: (bytes) => reader.push(Buffer.concat([bytes, audio(9)]), bytes.length) };
  }

  test('is read whole when it is cut anywhere and moved to another reader', () => {
    const property = fc.property(fc.nat(STREAM.length), (cut) => {
      const [first, second] = [connect(), connect()];
      first.push(STREAM.subarray(0, cut));
      second.push(first.reader.unread());
      for (const byte of STREAM.subarray(cut)) second.push(Buffer.of(byte));
      expect([...first.heard, ...second.heard]).toEqual(['320 of 1', '#', '320 of 16', '320 of 3']);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test('is found again after a crash in mid-frame', () => {
    for (let cut = 1; cut < 323; cut++) {
      const { heard, push } = connect(true);
      push(STREAM.subarray(cut));
      expect(heard).toEqual(['320 of 16', '320 of 3']);
    }
  });

  test.each([
    ['after a quiet frame', 0, 6],
    ['but only after half a second if it stops in mid-sound', 0x40, 26],
  ])('goes on while Asterisk sends nothing, %s', (_, fill, patientTicks) => {
    const { heard, push, stream } = connect();
    push(audio(fill));
    for (let tick = 0; tick < patientTicks; tick++) stream.tick();
    expect(heard).toHaveLength(1);
    stream.tick();
    expect([heard.length, heard.at(-1)]).toEqual([1 + patientTicks, '320 of 0']);
  });

  test('names the fix for audio at another rate', () => {
    expect(() => connect().push(Buffer.of(0x12, 0, 2, 0, 0))).toThrow(/16000 Hz.*gateways.audiosocket.sampleRate/);
  });

  test('reads or refuses mutated input, and holds no more than one frame of it', () => {
    const property = fc.property(mutationsOf(STREAM), fc.boolean(), (bytes, realign) => {
      const { push, reader } = connect(realign);
      try {
        push(bytes);
      } catch (error) {
        if (!(error instanceof MalformedMessage)) throw error;
      }
      expect(reader.unread().length).toBeLessThan(3 + 65_535);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

test.each([
  [{ sip: {} }, '192.0.2.1', /gateways.sip: anyone .* Set allow, users or both/],
  [{ sip: { allow: ['10.0.0.0/8'] } }, '0.0.0.0', /Set advertisedAddress/],
  [{ sip: { allow: ['10.0.0.0/8'], advertisedAddress: '192.0.2.1' } }, '::', /must both be IPv4, or both IPv6/],
  [{ audiosocket: { host: '::' } }, '127.0.0.1', /gateways.audiosocket: anyone .* Set allow/],
])('%j on %s does not start', (config, host, message) => {
  expect(() => gatewayListeners(gatewaysConfig.parse(config), { host })).toThrow(message);
});
