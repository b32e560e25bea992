// The resampler's inner loops. Both fill `output` from `scratch`, the first output being `phase / up` of a sample in.
import type { FilterBank } from './filter-bank.ts';

const SIZE = 1 << 16;
// With a constant array and a masked index, V8 drops the bounds check on each read.
const MASK = SIZE - 1;

/** The input being filtered. Filtering is synchronous, so all streams share it and it stays in the CPU's cache. */
export const scratch = new Float64Array(SIZE);

/**
 * For simple ratios. Outputs that share a row lie `down` inputs apart, so four are computed together: walking the
 * taps in strides of `down`, each input and weight is read once and multiplied four times.
 */
export function filterByRow(bank: FilterBank, phase: number, output: Float32Array): void {
  const { up, down, taps, weights } = bank;
  for (let first = 0; first < up; first++) {
    const position = phase + first * down;
    const row = (position % up) * taps;
    const rowEnd = row + taps;
    for (let n = first, start = (position / up) | 0; n < output.length; n += 4 * up, start += 4 * down) {
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let lane = 0; lane < down; lane++) {
        let at = (start + lane) & MASK;
        let x0 = scratch[at] as number;
        at = (at + down) & MASK;
        let x1 = scratch[at] as number;
        at = (at + down) & MASK;
        let x2 = scratch[at] as number;
        for (let tap = row + lane; tap < rowEnd; tap = (tap + down) | 0) {
          let weight = weights[tap] as number;
          at = (at + down) & MASK;
          const x3 = scratch[at] as number;
          a += weight * x0;
          b += weight * x1;
          c += weight * x2;
          d += weight * x3;

          tap = (tap + down) | 0;
          weight = weights[tap] as number;
          at = (at + down) & MASK;
          x0 = scratch[at] as number;
          a += weight * x1;
          b += weight * x2;
          c += weight * x3;
          d += weight * x0;

          tap = (tap + down) | 0;
          weight = weights[tap] as number;
          at = (at + down) & MASK;
          x1 = scratch[at] as number;
          a += weight * x2;
          b += weight * x3;
          c += weight * x0;
          d += weight * x1;

          tap = (tap + down) | 0;
          weight = weights[tap] as number;
          at = (at + down) & MASK;
          x2 = scratch[at] as number;
          a += weight * x3;
          b += weight * x0;
          c += weight * x1;
          d += weight * x2;
        }
      }
      output[n] = a;
      if (n + up < output.length) output[n + up] = b;
      if (n + 2 * up < output.length) output[n + 2 * up] = c;
      if (n + 3 * up < output.length) output[n + 3 * up] = d;
    }
  }
}

/** For any ratio: one output at a time, in four sums so that no addition waits for the one before. */
export function filterBySample(bank: FilterBank, phase: number, output: Float32Array): void {
  const { up, down, taps, rows, weights } = bank;
  for (let n = 0; n < output.length; n++) {
    const position = phase + n * down;
    let at = Math.floor(position / up) | 0;
    const row = (Math.floor(((position - at * up) * rows) / up) * taps) | 0;
    const rowEnd = (row + taps) | 0;
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let tap = row; tap < rowEnd; tap = (tap + 4) | 0, at = (at + 4) | 0) {
      a += (weights[tap] as number) * (scratch[at & MASK] as number);
      b += (weights[(tap + 1) | 0] as number) * (scratch[(at + 1) & MASK] as number);
      c += (weights[(tap + 2) | 0] as number) * (scratch[(at + 2) & MASK] as number);
      d += (weights[(tap + 3) | 0] as number) * (scratch[(at + 3) & MASK] as number);
    }
    output[n] = a + b + c + d;
  }
}
