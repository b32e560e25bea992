import { decode, TELEPHONE } from '@trunkline/audio';

const ROWS = [697, 770, 852, 941];
const COLUMNS = [1209, 1336, 1477];
const WINDOW = 320;
// In Jest's sandbox, each use of a global is slow enough for these loops to stall the calls in progress.
const { PI, sin, cos } = Math;

/** The index of the frequency that holds over a third of the window's energy, or -1. */
function strongest(window, frequencies) {
  const energy = window.reduce((sum, sample) => sum + sample ** 2, 0);
  return frequencies.findIndex((hertz) => {
    const along = (wave) => window.reduce((sum, sample, at) => sum + sample * wave((2 * PI * hertz * at) / 8000), 0);
    return energy > 0.1 && (2 * (along(sin) ** 2 + along(cos) ** 2)) / WINDOW > energy / 3;
  });
}

/** The keys whose tones are in 8 kHz μ-law. A key that is pressed twice in a row counts once. */
export function keysIn(audio) {
  const samples = decode(TELEPHONE, audio);
  let keys = '';
  for (let at = 0; at + WINDOW <= samples.length; at += WINDOW / 2) {
    const window = samples.subarray(at, at + WINDOW);
    const [row, column] = [strongest(window, ROWS), strongest(window, COLUMNS)];
    const key = row >= 0 && column >= 0 ? '123456789*0#'[3 * row + column] : '';
    if (!keys.endsWith(key)) keys += key;
  }
  return keys;
}
