import { execFileSync } from 'node:child_process';
import { decode, encode, G722Decoder, G722Encoder, pcm16 } from '@trunkline/audio';
import fc from 'fast-check';

const WIDEBAND = pcm16(16_000);

const SPANDSP = `
import ctypes, sys
library, verb, data = ctypes.CDLL('libspandsp.so.2'), sys.argv[1], sys.stdin.buffer.read()
start = library['g722_%s_init' % verb]
start.restype = ctypes.c_void_p
result = ctypes.create_string_buffer(4 * len(data))
size_in, size_out = (2, 1) if verb == 'encode' else (1, 2)
count = library['g722_' + verb](ctypes.c_void_p(start(None, 64000, 0)), result, data, len(data) // size_in)
sys.stdout.buffer.write(result.raw[:count * size_out])`;

const spandsp = (verb, input) => new Uint8Array(execFileSync('python3', ['-c', SPANDSP, verb], { input }));

function encodeAll(pcm) {
  const codes = new Uint8Array(pcm.length / 4);
  new G722Encoder().encode(pcm, codes);
  return codes;
}

function decodeAll(codes) {
  const pcm = new Uint8Array(codes.length * 4);
  new G722Decoder().decode(codes, pcm);
  return pcm;
}

const noise = fc.sample(fc.integer({ min: -1000, max: 1000 }), { seed: 722, numRuns: 32_000, unbiased: true });
const signal = (sampleAt) =>
  encode(
    WIDEBAND,
    Float32Array.from({ length: 32_000 }, (_, i) => sampleAt(i)),
  );

const SIGNALS = {
  'a sweep to 8 kHz': signal((i) => 0.7 * Math.sin((Math.PI * i * i) / 64_000)),
  'noise that swells': signal((i) => (noise[i] / 2000) * (i / 32_000) ** 3),
  'bursts between silences': signal((i) => (i % 4000 < 1500 ? 0.4 * Math.sin(i / 5) + noise[i] / 20_000 : 0)),
};

test.each(Object.entries(SIGNALS))('codes %s bit for bit as spandsp does', (_name, pcm) => {
  const codes = spandsp('encode', pcm);
  expect(encodeAll(pcm)).toEqual(codes);
  expect(decodeAll(codes)).toEqual(spandsp('decode', codes));
});

test('gives the same result however the stream is cut', () => {
  const pcm = SIGNALS['a sweep to 8 kHz'].subarray(0, 4000);
  const codes = encodeAll(pcm);
  const property = fc.property(fc.integer({ min: 1, max: 400 }), (size) => {
    const [encoder, decoder] = [new G722Encoder(), new G722Decoder()];
    const [coded, heard] = [new Uint8Array(codes.length), new Uint8Array(pcm.length)];
    for (let at = 0; at < codes.length; at += size) {
      encoder.encode(pcm.subarray(4 * at, 4 * (at + size)), coded.subarray(at));
      decoder.decode(coded.subarray(at, at + size), heard.subarray(4 * at));
    }
    expect(heard).toEqual(decodeAll(codes));
  });
  fc.assert(property, { seed: 722, numRuns: 20 });
});

test('clips a full-scale square wave, and does not wrap it round', () => {
  const heard = decode(WIDEBAND, decodeAll(encodeAll(signal((i) => (i % 400 < 200 ? 1 : -1)))));
  const tops = heard.filter((_, i) => i > 4000 && i % 400 > 40 && i % 400 < 200);
  expect(Math.min(...tops)).toBeGreaterThan(0.5);
});
