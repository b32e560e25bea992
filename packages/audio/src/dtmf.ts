import { encode } from './codec.ts';
import type { AudioFormat } from './format.ts';

// ITU-T Q.23: a key sounds its row's frequency and its column's.
export const KEYS = '123A456B789C*0#D';
export const ROW_HZ = [697, 770, 852, 941];
export const COLUMN_HZ = [1209, 1336, 1477, 1633];

const TONE_MS = 100;
const GAP_MS = 100;
const FADE_MS = 2;
const AMPLITUDE = 0.25;
const PAUSE_MS: Record<string, number> = { w: 500, W: 1000, ',': 500 };

/** The sound of pressing keys: 0-9, *, # and A-D. `w` or `,` waits half a second, and `W` a second. */
export function dtmfTones(digits: string, format: AudioFormat): Uint8Array {
  const samplesIn = (ms: number) => Math.round((ms * format.sampleRate) / 1000);
  const lengthOf = (key: string) => samplesIn(PAUSE_MS[key] ?? TONE_MS + GAP_MS);
  const keys = [...digits];
  const samples = new Float32Array(keys.reduce((total, key) => total + lengthOf(key), 0));

  let offset = 0;
  for (const key of keys) {
    if (!PAUSE_MS[key]) writeTone(key, samples.subarray(offset, offset + samplesIn(TONE_MS)), format.sampleRate);
    offset += lengthOf(key);
  }
  return encode(format, samples);
}

function writeTone(key: string, target: Float32Array, sampleRate: number): void {
  const index = KEYS.indexOf(key.toUpperCase());
  const rowHz = ROW_HZ[index >> 2];
  const columnHz = COLUMN_HZ[index & 3];
  if (!rowHz || !columnHz) throw new RangeError(`"${key}" is not a telephone key. Use 0-9, *, #, A-D, or w to pause.`);

  const fadeSamples = (FADE_MS * sampleRate) / 1000;
  for (let i = 0; i < target.length; i++) {
    const angle = (2 * Math.PI * i) / sampleRate;
    const fade = Math.min(1, i / fadeSamples, (target.length - i) / fadeSamples);
    target[i] = AMPLITUDE * fade * (Math.sin(rowHz * angle) + Math.sin(columnHz * angle));
  }
}
