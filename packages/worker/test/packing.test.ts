import { decode, encode, pcm16, TELEPHONE } from '@trunkline/audio';
import fc from 'fast-check';
import { openTranscoder } from '../src/audio/packing/index.ts';
import { OggReader, oggPage } from '../src/audio/packing/ogg.ts';

const PCM = pcm16(24_000);
const tone = encode(
  PCM,
  Float32Array.from({ length: 24_000 }, (_, i) => 0.25 * Math.sin(i / 10)),
);
const pieces = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size));

test('Ogg packets come back whole, however the stream is cut', () => {
  const packet = fc.oneof(fc.constantFrom(0, 255, 510), fc.nat(700)).map((length) => Buffer.alloc(length, 'OggS'));
  fc.assert(
    fc.property(fc.array(packet, { maxLength: 6 }), fc.integer({ min: 1, max: 400 }), (packets, size) => {
      const reader = new OggReader();
      const stream = Buffer.concat([Buffer.from('noise'), ...packets.map((one, at) => oggPage(one, at, at))]);
      expect(pieces(stream, size).flatMap((piece) => reader.push(piece))).toEqual(packets);
    }),
    { seed: 1 },
  );
});

test.each([
  ['float32', 0, 0],
  ['ogg-opus', 60, 0.03],
])('%s gives the audio back', async (packing, delay, tolerance) => {
  const [pack, unpack] = await Promise.all([
    openTranscoder(PCM, { ...PCM, packing }),
    openTranscoder({ ...PCM, packing }, PCM),
  ]);
  const packed = Buffer.concat(pieces(tone, 333).map((piece) => pack.push(piece)));
  const back = decode(PCM, Buffer.concat(pieces(packed, 77).map((piece) => unpack.push(piece))));
  const errors = decode(PCM, tone).map((sample, i) => Math.abs(sample - back[i + delay]));
  expect(back).toHaveLength(24_000);
  expect(Math.max(...errors.subarray(2400, 23_000))).toBeLessThanOrEqual(tolerance);
});

test.each([
  [TELEPHONE, PCM],
  [PCM, TELEPHONE],
  [pcm16(22_050), pcm16(16_000)],
])('Opus packed from %j unpacks to %j at the same pitch and level', async (from, to) => {
  const opus = { ...PCM, packing: 'ogg-opus' };
  const [pack, unpack] = await Promise.all([openTranscoder(from, opus), openTranscoder(opus, to)]);
  const second = Float32Array.from(
    { length: from.sampleRate },
    (_, i) => 0.25 * Math.sin((2 * Math.PI * 440 * i) / from.sampleRate),
  );
  const half = decode(to, unpack.push(pack.push(encode(from, second)))).subarray(
    to.sampleRate / 4,
    to.sampleRate * 0.75,
  );
  const cycles = half.filter((sample, i) => sample >= 0 && half[i - 1] < 0).length;
  expect(Math.abs(cycles - 220)).toBeLessThanOrEqual(1);
  expect(Math.max(...half)).toBeCloseTo(0.25, 1);
});

test('a damaged Opus packet is skipped', async () => {
  const opus = { ...PCM, packing: 'ogg-opus' };
  const [pack, unpack] = await Promise.all([openTranscoder(PCM, opus), openTranscoder(opus, PCM)]);
  const stream = Buffer.concat([pack.push(tone), oggPage(Buffer.of(0xff, 0xff, 0xff), 99, 0), pack.push(tone)]);
  expect(unpack.push(stream)).toHaveLength(2 * tone.length);
});
