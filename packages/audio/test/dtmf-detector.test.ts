import fc from 'fast-check';
import { DtmfDetector, dtmfTones, encode, pcm16, TELEPHONE } from '../src/index.ts';

const KEYS = '123A456B789C*0#D';
const FORMATS = [TELEPHONE, { encoding: 'alaw', sampleRate: 8000 }, pcm16(8000), pcm16(16_000), pcm16(48_000)];
/** A sine wave at full scale is +3.14 dBm0. */
const amplitudeOf = (dbm) => 10 ** ((dbm - 3.14) / 20);
const between = (min, max) => fc.integer({ min: 0, max: 100 }).map((share) => min + ((max - min) * share) / 100);

/** A press anywhere within what ITU-T Q.24 says must be accepted. */
const validPress = fc.record({
  key: fc.constantFrom(...KEYS),
  ms: between(40, 70),
  pauseMs: between(40, 60),
  dbm: between(-25, -8),
  twist: between(-8, 4),
  rowError: between(-0.015, 0.015),
  columnError: between(-0.015, 0.015),
  phase: between(0, 2 * Math.PI),
});

function soundOf({ key, ms, pauseMs, dbm, twist, rowError, columnError, phase }, rate = 8000) {
  const rowHz = [697, 770, 852, 941][KEYS.indexOf(key) >> 2] * (1 + rowError);
  const columnHz = [1209, 1336, 1477, 1633][KEYS.indexOf(key) & 3] * (1 + columnError);
  const sampleAt = (angle) =>
    amplitudeOf(dbm) * Math.sin(rowHz * angle) + amplitudeOf(dbm + twist) * Math.sin(columnHz * angle + phase);
  return Array.from({ length: ((ms + pauseMs) * rate) / 1000 }, (_, i) =>
    i < (ms * rate) / 1000 ? sampleAt((2 * Math.PI * i) / rate) : 0,
  );
}

function keysIn(samples, { format = TELEPHONE, lead = 0, chunkBytes = 160, midTone = false } = {}) {
  const audio = encode(format, Float32Array.from([...Array(lead).fill(0), ...samples]));
  let keys = '';
  const detector = new DtmfDetector(format, (key) => (keys += key), midTone);
  for (let at = 0; at < audio.length; at += chunkBytes) detector.push(audio.subarray(at, at + chunkBytes));
  return keys;
}

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 24, numRuns: 300 });
const lead = fc.nat(79);

test('every press within the limits is heard once, in any format and however the audio is cut', () => {
  const presses = fc.array(validPress, { minLength: 1, maxLength: 3 });
  check(presses, fc.constantFrom(...FORMATS), lead, fc.integer({ min: 1, max: 5000 }), (all, format, lead, size) => {
    const samples = all.flatMap((press) => soundOf(press, format.sampleRate));
    expect(keysIn(samples, { format, lead, chunkBytes: 2 * size })).toBe(all.map(({ key }) => key).join(''));
  });
});

test('the same key twice, 40 ms apart, is two presses', () => {
  check(validPress, lead, (press, lead) => {
    const once = soundOf({ ...press, pauseMs: 40 });
    expect(keysIn([...once, ...once], { lead })).toBe(press.key.repeat(2));
  });
});

test('a press is heard through noise that is 15 dB below it', () => {
  check(validPress, fc.integer({ min: 1, max: 1e6 }), (press, seed) => {
    const rms = Math.hypot(amplitudeOf(press.dbm), amplitudeOf(press.dbm + press.twist)) / Math.SQRT2;
    let state = seed;
    const noise = () => {
      state = (state * 48_271) % 0x7fffffff;
      return (state / 0x7fffffff - 0.5) * Math.sqrt(12) * rms * 10 ** (-15 / 20);
    };
    expect(keysIn(soundOf(press).map((sample) => sample + noise()))).toBe(press.key);
  });
});

test('a break of up to 15 ms does not make a second press', () => {
  check(validPress, fc.integer({ min: 400, max: 600 }), fc.nat(120), (press, from, length) => {
    expect(keysIn(soundOf({ ...press, ms: 200 }).fill(0, from, from + length))).toBe(press.key);
  });
});

test.each([
  ['lasts 23 ms', { ms: 23 }],
  ['has a row 3.5% high', { rowError: 0.035 }],
  ['has a row 3.5% low', { rowError: -0.035 }],
  ['has a column 3.5% high', { columnError: 0.035 }],
  ['has a column 3.5% low', { columnError: -0.035 }],
  ['is at -55 dBm0', { dbm: -55 }],
  ['has one frequency alone', { twist: -60 }],
  ['has a column 14 dB too faint', { twist: -14 }],
  ['has a row 9 dB too faint', { twist: 9, dbm: -20 }],
])('a tone that %s is no press', (_, fault) => {
  check(validPress, lead, (press, lead) => keysIn(soundOf({ ...press, ...fault }), { lead }) === '');
});

test('a voice with harmonics on both of a key’s frequencies is no press', () => {
  // The fourth and seventh harmonics of 174 Hz are the key 1.
  const harmonics = [0.5, 0.5, 0.4, 1, 0.3, 0.3, 0.9, 0.3];
  const sampleAt = (i) =>
    harmonics.reduce((sum, level, n) => sum + 0.1 * level * Math.sin((2 * Math.PI * 174 * (n + 1) * i) / 8000), 0);
  expect(keysIn(Array.from({ length: 4000 }, (_, i) => sampleAt(i)))).toBe('');
});

test('a detector that takes over in mid-tone reports only the presses after it', () => {
  check(validPress, (press) => {
    expect(keysIn([...soundOf(press), ...soundOf(press)], { midTone: true })).toBe(press.key);
  });
});

test('it reads what `dtmfTones` writes, even if its listener runs another detector', () => {
  let keys = '';
  const other = new DtmfDetector(TELEPHONE, () => {});
  new DtmfDetector(TELEPHONE, (key) => {
    keys += key;
    other.push(dtmfTones('55', TELEPHONE));
  }).push(dtmfTones(KEYS, TELEPHONE));
  expect(keys).toBe(KEYS);
});
