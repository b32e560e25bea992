import fc from 'fast-check';
import { Converter, convertAudio, decode, decodeInto, encode, pcm16, silence, TELEPHONE } from '../src/index.ts';
import { cut, errorDb, joined, tones } from './signals.ts';
import { raw, sox } from './sox.ts';

const LINEAR = pcm16(8000);

describe.each(['mulaw', 'alaw'])('%s', (encoding) => {
  const format = { encoding, sampleRate: 8000 };

  test('decodes every code as sox does', () => {
    const codes = new Uint8Array(256).map((_, code) => code);
    expect(convertAudio(format, LINEAR, codes)).toEqual(sox(`${raw(format)} ${raw(LINEAR)}`, codes));
  });

  test('encodes every 13-bit sample as sox does', () => {
    const samples = new Uint8Array(new Int16Array(8192).map((_, i) => (i - 4096) * 8).buffer);
    expect(convertAudio(LINEAR, format, samples)).toEqual(sox(`${raw(LINEAR)} ${raw(format)}`, samples));
  });

  test('encodes zero and NaN as silence', () => {
    expect(encode(format, new Float32Array(8).fill(Number.NaN, 4))).toEqual(silence(format, 1));
  });
});

test('PCM16 survives a round trip from an unaligned view', () => {
  const all = new Uint8Array(new Int16Array(65_536).map((_, i) => i).buffer);
  const unaligned = Uint8Array.from([0, ...all]).subarray(1);
  expect(Buffer.compare(encode(LINEAR, decode(LINEAR, unaligned)), all)).toBe(0);
});

test('clips what is too loud instead of wrapping', () => {
  const clipped = new Int16Array(encode(LINEAR, Float32Array.of(1, 7, -1, -Infinity)).buffer);
  expect([...clipped]).toEqual([32_767, 32_767, -32_768, -32_768]);
});

test('decodeInto writes at the offset, and refuses a buffer that is too small', () => {
  const target = new Float32Array(3);
  expect(decodeInto(LINEAR, Uint8Array.of(0, 0x40, 0, 0xc0), target, 1)).toBe(2);
  expect([...target]).toEqual([0, 0.5, -0.5]);
  expect(() => decodeInto(TELEPHONE, new Uint8Array(3), target, 1)).toThrow(/do not fit/);
});

describe('Converter', () => {
  test('keeps pitch and duration', () => {
    const converted = convertAudio(pcm16(24_000), TELEPHONE, encode(pcm16(24_000), tones([1010], 24_000)));
    expect(converted).toHaveLength(2000);
    expect(errorDb(decode(TELEPHONE, converted), tones([1010], 8000))).toBeLessThan(-35);
  });

  test('gives the same bytes however the input is split, even in mid-sample', () => {
    const from = pcm16(16_000);
    const input = encode(from, tones([700], 16_000, 0.05));
    const targets = fc.constantFrom(from, TELEPHONE, pcm16(24_000), { encoding: 'alaw', sampleRate: 16_000 });
    fc.assert(
      fc.property(targets, fc.array(fc.integer({ min: 1, max: 333 }), { minLength: 1 }), (to, sizes) => {
        const converter = new Converter(from, to);
        const pieces = cut(input, sizes).map((chunk) => converter.push(chunk));
        expect(joined([...pieces, converter.flush()])).toEqual([...convertAudio(from, to, input)]);
        if (to.encoding === 'pcm16') expect(pieces.filter((piece) => piece.length % 2)).toEqual([]);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test('passes the same format through without a copy', () => {
    const frame = silence(TELEPHONE, 20);
    expect(new Converter(TELEPHONE, TELEPHONE).push(frame)).toBe(frame);
  });
});
