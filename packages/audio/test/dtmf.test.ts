import { decode, dtmfTones, durationMs, TELEPHONE } from '../src/index.ts';
import { rms } from './signals.ts';

const FREQUENCIES = [697, 770, 852, 941, 1209, 1336, 1477, 1633];

function heardIn(samples) {
  const level = (hz, wave) => samples.reduce((sum, sample, i) => sum + sample * wave((2 * Math.PI * hz * i) / 8000), 0);
  return FREQUENCIES.filter((hz) => Math.hypot(level(hz, Math.sin), level(hz, Math.cos)) / samples.length > 0.05);
}

test.each([
  ['1', 697, 1209],
  ['5', 770, 1336],
  ['9', 852, 1477],
  ['*', 941, 1209],
  ['0', 941, 1336],
  ['#', 941, 1477],
  ['d', 941, 1633],
])('%s is %i and %i Hz, then a gap', (key, low, high) => {
  const samples = decode(TELEPHONE, dtmfTones(key, TELEPHONE));
  expect(heardIn(samples.subarray(0, 800))).toEqual([low, high]);
  expect(rms(samples.subarray(800))).toBe(0);
});

test('pauses for w and W', () => {
  expect(durationMs(TELEPHONE, dtmfTones('1w2W', TELEPHONE).length)).toBe(1900);
});

test('names a key that does not exist', () => {
  expect(() => dtmfTones('12x', TELEPHONE)).toThrow('"x" is not a telephone key');
});
