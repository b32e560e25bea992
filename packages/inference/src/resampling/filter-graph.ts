import type { FilterBank } from '@trunkline/audio';
import { GraphBuilder } from '../onnx/graph-builder.ts';

/** A row gives at least this many outputs, which is as many as the matrix kernels compute at once. */
const ROW_OUTPUTS = 32;

/** A signal is filtered in rows of `inputs` samples. Each row's outputs depend on `reach` rows, from itself onwards. */
export function rowShape({ up, down, taps }: FilterBank): { inputs: number; reach: number } {
  const inputs = (ROW_OUTPUTS / (up % 2 === 0 ? 2 : 1)) * down;
  return { inputs, reach: Math.ceil((inputs + taps - 1) / inputs) };
}

/**
 * The bank's filter as one matrix product, from `signal` [rows, inputs] to `filtered` [rows - reach + 1, outputs].
 * Output n has the taps that begin `n * down / up` samples into the signal.
 */
export function buildFilter(bank: FilterBank): Uint8Array {
  const { up, down, taps, weights } = bank;
  const { inputs, reach } = rowShape(bank);
  const outputs = (inputs * up) / down;
  const matrix = new Float32Array(reach * inputs * outputs);
  for (let n = 0; n < outputs; n++) {
    const [start, phase] = [Math.floor((n * down) / up), (n * down) % up];
    for (let tap = 0; tap < taps; tap++) matrix[(start + tap) * outputs + n] = weights[phase * taps + tap] as number;
  }
  const graph = new GraphBuilder();
  const signal = graph.input('signal', 'float32');
  const shifted = Array.from({ length: reach }, (_, shift) =>
    graph.slice(signal, 0, shift, shift + 1 - reach || Number.MAX_SAFE_INTEGER),
  );
  const windows = graph.op('Concat', shifted, { axis: 1 });
  graph.output('filtered', graph.op('MatMul', [windows, graph.floats(matrix, [reach * inputs, outputs])]));
  return graph.finish();
}
