import { byteLengthOf, pcm16 } from '@trunkline/audio';
import { gatewayMedia, gatewaysConfig, MalformedMessage } from '@trunkline/gateways';
import fc from 'fast-check';
import { Packetizer } from '../src/websocket/packetizer.ts';
import { ReorderBuffer } from '../src/websocket/reorder-buffer.ts';

const CONFIGS = {
  twilio: { authToken: 't' },
  telnyx: { apiKey: 'k', publicKey: Buffer.alloc(32).toString('base64') },
  plivo: { authToken: 't' },
  vonage: { signatureSecret: 's' },
  exotel: {},
  jambonz: { webhookSecret: 's' },
  asterisk: {},
  freeswitch: {},
};
const IDS = { streamSid: 's', streamId: 's', stream_id: 's', stream_sid: 's' };

function connect(name, config = {}, state = null) {
  const heard = [];
  const events = { started() {}, digit() {}, mark() {}, ended() {}, audio: (audio) => heard.push([...audio]) };
  const media = gatewayMedia(gatewaysConfig.parse({ [name]: { ...CONFIGS[name], ...config } })).get(name);
  const stream = media.connect({ sendText() {}, sendBinary() {} }, events, state);
  return { media, stream, heard, receive: (message) => stream.receive(Buffer.from(JSON.stringify(message)), false) };
}

describe('the packer', () => {
  const format = pcm16(8000);
  const packings = [
    { stepMs: 20, minMs: 20, split: true },
    { stepMs: 20, minMs: 160, clearMs: 60 },
    { stepMs: 20, minMs: 200, split: true },
  ];

  function pack(packetSizes, timed = false) {
    const line = { now: 0, out: [] };
    const sink = {
      timed,
      packet: (audio) => line.out.push({ audio, at: line.now }),
      mark: (name) => line.out.push({ name, at: line.now }),
    };
    const packetizer = new Packetizer(format, packetSizes, sink, 0);
    const wait = (ms) => {
      for (const end = line.now + ms; line.now < end; ) {
        line.now += 20;
        packetizer.tick(line.now);
      }
    };
    return { packetizer, line, wait };
  }
  const sound = (ms) => new Uint8Array(byteLengthOf(format, ms)).fill(1);

  test('keeps to the sizes, loses nothing, and puts no mark before its audio', () => {
    const steps = fc.array(fc.record({ ms: fc.nat(400), marked: fc.boolean(), waitMs: fc.nat(300) }), {
      maxLength: 12,
    });
    fc.assert(
      fc.property(fc.constantFrom(...packings), steps, (packetSizes, script) => {
        const { packetizer, line, wait } = pack(packetSizes);
        const marks = [];
        let given = 0;
        for (const { ms, marked, waitMs } of script) {
          packetizer.play(sound(ms));
          given += sound(ms).length;
          if (marked) packetizer.mark(String(marks.push(given) - 1));
          wait(waitMs);
        }
        wait(10_000);
        const [min, max] = [packetSizes.minMs * 16, packetSizes.split ? packetSizes.minMs * 32 : Infinity];
        const sizes = line.out.flatMap(({ audio }) => audio?.length ?? []);
        expect(sizes.filter((size) => size % 320 !== 0 || size < min || size >= max)).toEqual([]);
        let sent = 0;
        for (const { audio, name } of line.out) {
          if (audio) sent += Buffer.from(audio).toString('latin1').replaceAll('\0', '').length;
          else expect(sent).toBeGreaterThanOrEqual(marks[name]);
        }
        expect([sent, line.out.flatMap(({ name }) => name ?? []).map(Number)]).toEqual([given, [...marks.keys()]]);
      }),
      { seed: 1 },
    );
  });

  test.each(packings)(
    'with messages of $minMs ms, a reply of many sentences has no gap and no silence within',
    (packetSizes) => {
      const leadMs = 300 + packetSizes.minMs;
      fc.assert(
        fc.property(fc.array(fc.integer({ min: 30, max: 2000 }), { minLength: 2, maxLength: 6 }), (lengths) => {
          const { packetizer, line, wait } = pack(packetSizes);
          const left = [...lengths];
          // Tops the line up as a session does.
          for (let endsAt = 0; left.length > 0; wait(20)) {
            let room = endsAt - line.now <= leadMs - 150 ? leadMs - (endsAt - line.now) : 0;
            while (room > 0 && left.length > 0) {
              const ms = Math.min(room, left[0]);
              packetizer.play(sound(ms));
              [room, endsAt, left[0]] = [room - ms, endsAt + ms, left[0] - ms];
              if (left[0] === 0) packetizer.mark(String(left.shift()));
            }
          }
          wait(1000);
          const packets = line.out.filter(({ audio }) => audio);
          let playsUntil = packets[0].at;
          const late = packets.filter(({ audio, at }) => {
            const isLate = at > playsUntil;
            playsUntil += audio.length / 16;
            return isLate;
          });
          expect([late, packets.slice(0, -1).filter(({ audio }) => audio.includes(0))]).toEqual([[], []]);
        }),
        { seed: 1 },
      );
    },
  );

  test('a clear drops what waits and holds back what follows; a timed mark comes once its audio has played', () => {
    const { packetizer, line, wait } = pack(packings[1], true);
    packetizer.play(sound(100));
    packetizer.mark('dropped');
    packetizer.clear();
    packetizer.play(sound(400));
    packetizer.mark('played');
    wait(1000);
    expect(line.out).toEqual([
      { audio: sound(400), at: 60 },
      { name: 'played', at: 520 },
    ]);
  });
});

test('chunks are put back in order, and one that never comes is given up', () => {
  const order = (chunks) => {
    const delivered = [];
    const reorder = new ReorderBuffer((payload) => delivered.push(Number(payload)));
    for (const chunk of chunks) reorder.push(chunk, String(chunk));
    return delivered;
  };
  expect(order([7, 9, 10, 8, 8, 11])).toEqual([7, 8, 9, 10, 11]);
  expect(order([1, 3, 4, 5, 6, 2, 7])).toEqual([1, 3, 4, 5, 6, 7]);
});

test("Telnyx's audio is heard in the order of its chunks", () => {
  const { heard, receive } = connect('telnyx');
  for (const chunk of [1, 3, 2])
    receive({ ...IDS, event: 'media', media: { chunk: String(chunk), payload: btoa(String.fromCharCode(chunk)) } });
  expect(heard).toEqual([[1], [2], [3]]);
});

test.each(['twilio', 'telnyx', 'plivo', 'exotel'])(
  '%s media is read with no JSON parser, in any order of keys',
  (name) => {
    const { stream, heard, receive } = connect(name);
    receive({ event: 'start', start: IDS });
    // No parser would take this, since it is cut short.
    stream.receive(Buffer.from('{"extra_headers":"{\\"a\\":1}","media":{"payload":"AQI="},"event":"media"'), false);
    expect(heard).toEqual([[1, 2]]);
  },
);

test.each([
  ['telnyx', { event: 'start', start: { media_format: { encoding: 'OPUS', sample_rate: 8000 } } }, 'OPUS/8000'],
  ['exotel', { event: 'start', start: { media_format: { encoding: 'base64', sample_rate: '16000' } } }, 'base64/16000'],
  ['asterisk', { event: 'MEDIA_START', format: 'alaw' }, 'alaw'],
])('%s audio in another format is refused by name', (name, message, format) => {
  expect(() => connect(name).receive(message)).toThrow(format);
});

test('a moved stream keeps its rate when the config has changed', () => {
  const { state } = connect('vonage').stream;
  expect(connect('vonage', { sampleRate: 16_000 }, state).stream.input).toEqual(pcm16(8000));
});

test.each(Object.keys(CONFIGS))('%s takes any message, or calls it malformed', (name) => {
  const keys = fc.constantFrom(
    'event',
    'start',
    'media',
    'payload',
    'mark',
    'name',
    'dtmf',
    'digit',
    'format',
    ...Object.keys(IDS),
  );
  const values = fc.oneof(
    fc.constantFrom('media', 'dtmf', 'start', 'playedStream', '5', 'AQID'),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const message = fc.oneof(
    fc
      .object({ key: keys, values: [values], maxDepth: 2 })
      .map((object) => [Buffer.from(JSON.stringify(object)), false]),
    fc.tuple(
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.boolean(),
    ),
  );
  fc.assert(
    fc.property(fc.array(message, { maxLength: 4 }), (messages) => {
      const { stream, receive } = connect(name);
      receive({ event: 'start', ...IDS });
      try {
        for (const [data, binary] of messages) stream.receive(data, binary);
      } catch (error) {
        expect(error).toBeInstanceOf(MalformedMessage);
      }
    }),
    { seed: 1 },
  );
});
