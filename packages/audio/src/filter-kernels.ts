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

/** For any ratio. Four neighbouring outputs are computed together, so that each input they share is read once. */
export function filterBySample(bank: FilterBank, phase: number, output: Float32Array): void {
  const { up, down, taps, weights } = bank;
  for (let n = 0; n < output.length; n += 4) {
    const position = phase + n * down;
    const startA = Math.floor(position / up) | 0;
    const startB = Math.floor((position + down) / up) | 0;
    const startC = Math.floor((position + 2 * down) / up) | 0;
    const startD = Math.floor((position + 3 * down) / up) | 0;
    const toA = weightOffset(bank, position, startA);
    const toB = weightOffset(bank, position + down, startB);
    const toC = weightOffset(bank, position + 2 * down, startC);
    const toD = weightOffset(bank, position + 3 * down, startD);
    const sharedEnd = (startA + taps) | 0;
    let a = addProducts(0, weights, toA, startA, startD);
    let b = addProducts(0, weights, toB, startB, startD);
    let c = addProducts(0, weights, toC, startC, startD);
    let d = 0;
    for (let at = startD; at < sharedEnd; at = (at + 1) | 0) {
      const x = scratch[at & MASK] as number;
      a += x * (weights[(at + toA) | 0] as number);
      b += x * (weights[(at + toB) | 0] as number);
      c += x * (weights[(at + toC) | 0] as number);
      d += x * (weights[(at + toD) | 0] as number);
    }
    output[n] = a;
    if (n + 1 < output.length) output[n + 1] = addProducts(b, weights, toB, sharedEnd, startB + taps);
    if (n + 2 < output.length) output[n + 2] = addProducts(c, weights, toC, sharedEnd, startC + taps);
    if (n + 3 < output.length) output[n + 3] = addProducts(d, weights, toD, sharedEnd, startD + taps);
  }
}

/** What to add to an input's index to find its weight, for the output at `position` whose first input is `start`. */
function weightOffset({ up, rows, taps }: FilterBank, position: number, start: number): number {
  return (Math.floor(((position - start * up) * rows) / up) * taps - start) | 0;
}

function addProducts(sum: number, weights: Float64Array, offset: number, from: number, to: number): number {
  for (let at = from; at < to; at++) sum += (scratch[at & MASK] as number) * (weights[(at + offset) | 0] as number);
  return sum;
}
