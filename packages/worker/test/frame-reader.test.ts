import { gatewayMedia } from '@trunkline/gateways';
import fc from 'fast-check';
import { Sender } from 'ws';
import {
  FrameError,
  FrameReader,
  MAX_WEBSOCKET_MESSAGE_BYTES,
  RealignmentError,
} from '../src/transports/frame-reader.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const { recognises } = gatewayMedia({ twilio: { authToken: 'x' } }).get('twilio');

/** Framed by `ws`, with a fixed mask so that runs repeat. */
function frame(payload, { opcode = 1, fin = true, mask = true } = {}) {
  const options = { opcode, fin, mask, maskBuffer: Buffer.alloc(4), generateMask: (key) => key.set([7, 200, 31, 99]) };
  return Buffer.concat(Sender.frame(Buffer.from(payload), options));
}

function collector(realignBy) {
  const messages = [];
  const reader = new FrameReader((opcode, payload) => messages.push([opcode, payload.toString('hex')]), realignBy);
  return { messages, reader };
}

function pieces(bytes, cuts) {
  const at = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return at.slice(1).map((end, index) => Buffer.from(bytes.subarray(at[index], end)));
}

const message = fc.record({
  opcode: fc.constantFrom(1, 2),
  parts: fc.array(fc.uint8Array({ maxLength: 300, size: 'max' }), { minLength: 1, maxLength: 3 }),
  pinged: fc.boolean(),
});

function encode(sent) {
  const frames = sent.flatMap(({ opcode, parts, pinged }) =>
    parts.flatMap((part, index) => [
      ...(pinged ? [frame('hi', { opcode: 9 })] : []),
      frame(part, { opcode: index === 0 ? opcode : 0, fin: index === parts.length - 1 }),
    ]),
  );
  return Buffer.concat(frames);
}

test('messages arrive whole however the stream is cut, even with a new reader after every cut', () => {
  fc.assert(
    fc.property(fc.array(message, { maxLength: 6 }), fc.array(fc.nat()), fc.boolean(), (sent, cuts, moves) => {
      const received = [];
      const newReader = () =>
        new FrameReader((opcode, data) => opcode < 8 && received.push([opcode, data.toString('hex')]));
      let reader = newReader();
      for (const piece of pieces(encode(sent), cuts)) {
        reader.push(piece);
        // Sockets reuse their read buffer.
        piece.fill(0);
        if (!moves) continue;
        const unread = reader.unread();
        reader = newReader();
        reader.push(unread);
      }
      expect(received).toEqual(sent.map(({ opcode, parts }) => [opcode, Buffer.concat(parts).toString('hex')]));
    }),
    SEEDED,
  );
});

test('after a crash at any byte, reading goes on from the next whole message', () => {
  const payloads = fc.array(fc.uint8Array({ minLength: 160, maxLength: 160 }), { minLength: 3, maxLength: 5 });
  fc.assert(
    fc.property(payloads, fc.nat(), fc.array(fc.nat()), (audio, lost, cuts) => {
      const texts = audio.map((bytes) =>
        JSON.stringify({ event: 'media', media: { payload: Buffer.from(bytes).toString('base64') } }),
      );
      const frames = texts.map((text) => frame(text));
      const skipped = lost % frames[0].length;
      const { messages, reader } = collector(recognises);
      for (const piece of pieces(Buffer.concat(frames).subarray(skipped), cuts)) reader.push(piece);
      expect(messages.map(([, hex]) => Buffer.from(hex, 'hex').toString())).toEqual(texts.slice(skipped === 0 ? 0 : 1));
    }),
    SEEDED,
  );
});

test('gives up on a stream in which no frame can be found', () => {
  const { reader } = collector(recognises);
  expect(() => reader.push(Buffer.alloc(3 * MAX_WEBSOCKET_MESSAGE_BYTES))).toThrow(RealignmentError);
});

test('random bytes are read or refused, and never held beyond the limit', () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 2000, size: 'max' }), (bytes) => {
      const { reader } = collector();
      try {
        reader.push(Buffer.from(bytes));
        expect(reader.unread().length).toBeLessThanOrEqual(bytes.length + 14);
      } catch (error) {
        expect(error).toBeInstanceOf(FrameError);
      }
    }),
    SEEDED,
  );
});

test('takes a message of exactly the limit', () => {
  const { messages, reader } = collector();
  reader.push(frame(Buffer.alloc(MAX_WEBSOCKET_MESSAGE_BYTES, 1), { opcode: 2 }));
  expect(messages).toEqual([[2, '01'.repeat(MAX_WEBSOCKET_MESSAGE_BYTES)]]);
});

test.each([
  ['an unmasked frame', frame('x', { mask: false }), /unmasked/],
  [
    'a frame over the limit, from its header alone',
    frame(Buffer.alloc(MAX_WEBSOCKET_MESSAGE_BYTES + 1)).subarray(0, 14),
    /over 65536/,
  ],
  [
    'fragments over the limit',
    Buffer.concat([frame(Buffer.alloc(40_000), { fin: false }), frame(Buffer.alloc(40_000), { opcode: 0 })]),
    /over 65536/,
  ],
  [
    'endless empty fragments',
    Buffer.concat([frame('', { fin: false }), ...Array(300).fill(frame('', { opcode: 0, fin: false }))]),
    /fragments/,
  ],
  ['a continuation of nothing', frame('x', { opcode: 0 }), /out of place/],
  ['a reserved opcode', frame('x', { opcode: 11 }), /out of place/],
  ['a long ping', frame(Buffer.alloc(126), { opcode: 9 }), /control frame/],
])('refuses %s', (_name, bytes, reason) => {
  expect(() => collector().reader.push(bytes)).toThrow(reason);
});
