import fc from 'fast-check';
import { decode, encode, pcm16, readWav, TELEPHONE, WavError, writeWav } from '../src/index.ts';
import { errorDb, tones } from './signals.ts';
import { raw, sox } from './sox.ts';

const FORMAT = pcm16(44_100);
const SOUND = tones([440, 1900], 44_100, 0.05);
const AUDIO = encode(FORMAT, SOUND);

// Written to a pipe, these files also have the oversized lengths of a streamed WAV.
test.each([
  ['-b 8 -e unsigned', -35],
  ['-b 16', -80],
  ['-b 16 -c 2', -80],
  ['-b 24', -80],
  ['-b 24 -c 6', -80],
  ['-b 32 -e signed', -80],
  ['-b 32 -e float -c 2', -80],
  ['-b 64 -e float', -80],
  ['-e mu-law', -33],
  ['-e a-law -c 2', -33],
])('reads what sox writes with %s', (options, worstDb) => {
  const { format, audio } = readWav(sox(`${raw(FORMAT)} -t wav ${options} -`, AUDIO));
  expect(format.sampleRate).toBe(44_100);
  expect(errorDb(decode(format, audio), SOUND)).toBeLessThan(worstDb);
});

test('mixes channels evenly', () => {
  const stereo = writeWav(FORMAT, encode(FORMAT, Float32Array.of(0.5, 0, 0, -0.25)), 2);
  expect([...decode(FORMAT, readWav(stereo).audio)]).toEqual([0.25, -0.125]);
});

test.each([FORMAT, TELEPHONE, { encoding: 'alaw', sampleRate: 8000 }])('sox and readWav read back %j', (format) => {
  const audio = encode(format, SOUND);
  const file = writeWav(format, audio);
  expect(readWav(file)).toEqual({ format, audio });
  expect(sox(`-t wav - ${raw(pcm16(format.sampleRate))}`, file)).toEqual(encode(FORMAT, decode(format, audio)));
});

test('reads to the end when the data size was left at zero', () => {
  const file = writeWav(FORMAT, AUDIO).fill(0, 40, 44);
  expect(readWav(file).audio).toEqual(AUDIO);
});

test('skips other chunks, odd-sized or trailing', () => {
  const file = writeWav(FORMAT, AUDIO);
  const note = Buffer.from('LIST\x03\0\0\0abc\0', 'latin1');
  expect([...readWav(Buffer.concat([file.subarray(0, 36), note, file.subarray(36), note])).audio]).toEqual([...AUDIO]);
});

test.each([
  ['ID3\x04\0\0\0\0\0\0\0\0', /is MP3/],
  ['\xff\xfb\x90\x00', /is MP3/],
  ['OggS\0\x02', /is Ogg/],
  ['\0\0\0\x20ftypM4A ', /is M4A/],
  ['fLaC\0\0', /is FLAC/],
  ['{"error":"quota"}', /not WAV audio/],
  ['RIFF\0\0\0\0WAVE', /no format chunk/],
  ['', /empty/],
])('says what is wrong with %j', (start, message) => {
  expect(() => readWav(Buffer.from(start, 'latin1'))).toThrow(message);
});

test('names a compressed encoding', () => {
  expect(() => readWav(sox(`${raw(FORMAT)} -t wav -e ima-adpcm -`, AUDIO))).toThrow(/not PCM, float or G.711/);
});

test('a damaged or cut file gives whole samples or a WavError', () => {
  const damage = fc.array(fc.tuple(fc.nat(60), fc.nat(255)), { maxLength: 4 });
  fc.assert(
    fc.property(damage, fc.nat(120), (edits, length) => {
      const file = writeWav(FORMAT, AUDIO.subarray(0, 80), 2);
      for (const [at, value] of edits) file[at] = value;
      try {
        const { format, audio } = readWav(file.subarray(0, length));
        return format.encoding !== 'pcm16' || audio.length % 2 === 0;
      } catch (error) {
        return error instanceof WavError;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});
