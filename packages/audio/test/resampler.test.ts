import fc from 'fast-check';
import { Resampler } from '../src/index.ts';
import { cut, errorDb, joined, rms, tones } from './signals.ts';
import { raw, sox } from './sox.ts';

const RATES = [8000, 16_000, 22_050, 24_000, 44_100, 48_000];
const USUAL_PAIRS = RATES.flatMap((from) => RATES.filter((to) => to !== from).map((to) => [from, to]));
const ODD_PAIRS = [
  [11_025, 8000],
  [96_000, 8000],
  [44_101, 16_000],
  [8000, 47_999],
];

function resample(from, to, samples) {
  const resampler = new Resampler(from, to);
  return Float32Array.from(joined([resampler.push(samples), resampler.flush()]));
}

describe.each([...USUAL_PAIRS, ...ODD_PAIRS])('%i Hz to %i Hz', (from, to) => {
  const nyquist = Math.min(from, to) / 2;

  test('matches sox across the pass band, in length, level and timing', () => {
    const input = tones(
      [0.03, 0.21, 0.48, 0.66, 0.85].map((share) => share * nyquist),
      from,
      0.2,
    );
    const float = (sampleRate) => raw({ encoding: 'float', sampleRate });
    const expected = new Float32Array(sox(`${float(from)} ${float(to)} rate -v`, new Uint8Array(input.buffer)).buffer);
    const actual = resample(from, to, input);
    expect(Math.abs(actual.length - expected.length)).toBeLessThanOrEqual(1);
    expect(errorDb(actual, expected)).toBeLessThan(-80);
  });

  test('keeps aliases and images at least 80 dB down', () => {
    // Going down, tones above the new band must vanish. Going up, a tone must come out with no mirror image.
    const [lowest, highest] = from > to ? [nyquist, from / 2] : [0.05 * nyquist, 0.999 * nyquist];
    for (const share of [0.0005, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.3, 0.6, 0.9, 0.95, 0.98, 0.99]) {
      const hz = lowest + share * (highest - lowest);
      const input = tones([hz], from, 0.1);
      const output = resample(from, to, input);
      const wanted = from > to ? new Float32Array(output.length) : bestFit(tones([hz], to, 0.1), output);
      expect(errorDb(output, wanted, rms(input))).toBeLessThan(-80);
    }
  });
});

/** `tone` at the level that it has in `output`: the filter may soften it, but not shift it. */
function bestFit(tone, output) {
  const edge = Math.floor(output.length / 8);
  const dot = (a, b) => a.subarray(edge, -edge).reduce((sum, value, i) => sum + value * b[i + edge], 0);
  const gain = dot(tone, output) / dot(tone, tone);
  return tone.map((sample) => sample * gain);
}

test('uneven chunks, interleaved with another stream, give exactly the samples of one piece', () => {
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 5000 })), { minLength: 1 });
  fc.assert(
    fc.property(fc.constantFrom(...USUAL_PAIRS), sizes, ([from, to], chunkSizes) => {
      const input = tones([440, 3100], from, 0.12);
      const resampler = new Resampler(from, to);
      const neighbour = new Resampler(from, to);
      const pieces = cut(input, chunkSizes).map((chunk) => {
        neighbour.push(new Float32Array(50).fill(Number.NaN));
        return resampler.push(chunk);
      });
      const whole = resample(from, to, input);
      const streamed = joined([...pieces, resampler.flush()]);
      return streamed.length === whole.length && streamed.every((sample, i) => sample === whole[i]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('starts afresh after a flush', () => {
  const resampler = new Resampler(22_050, 8000);
  resampler.push(tones([900], 22_050, 0.0123));
  resampler.flush();
  expect(resampler.flush()).toHaveLength(0);
  const input = tones([440], 22_050, 0.02);
  expect(joined([resampler.push(input), resampler.flush()])).toEqual([...resample(22_050, 8000, input)]);
});

test('spans the widest ratio', () => {
  expect(errorDb(resample(384_000, 1000, tones([100], 384_000, 0.4)), tones([100], 1000, 0.4))).toBeLessThan(-80);
});

test.each([0, -8000, 8000.5, Number.NaN, 1e9])('refuses a rate of %d', (rate) => {
  expect(() => new Resampler(rate, 8000)).toThrow(/whole number from 1000 to 384000/);
});
