import type { GraphBuilder } from '../onnx/graph-builder.ts';
import type { Matrix } from '../onnx/safetensors.ts';

/** Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow. */
const MAX_WEIGHT = 63;

/**
 * A linear layer in INT8, with one scale for each output and one for each token. With a single scale for the
 * whole input, as exports commonly have, a caller's vector would depend on the others in its batch.
 */
export function rowQuantizedLinear(graph: GraphBuilder, input: string, { values, rows, columns }: Matrix): string {
  const transposed = new Int8Array(values.length);
  const scales = new Float32Array(rows);
  for (let row = 0; row < rows; row++) {
    const weights = values.subarray(row * columns, (row + 1) * columns);
    const scale = weights.reduce((peak, weight) => Math.max(peak, Math.abs(weight)), 0) / MAX_WEIGHT;
    scales[row] = scale;
    for (let i = 0; i < columns; i++) transposed[i * rows + row] = Math.round((weights[i] as number) / scale);
  }
  const peaks = graph.op('ReduceMax', [graph.op('Abs', [input])], { axes: [-1] });
  const [step, zero] = [graph.scalar(1 / 127), graph.bytes(Uint8Array.of(128), [])];
  const levels = graph.op('QuantizeLinear', [graph.op('Div', [input, peaks]), step, zero]);
  const operands = [levels, graph.bytes(transposed, [columns, rows]), step, graph.floats(scales), zero];
  return graph.op('Mul', [graph.op('com.microsoft.MatMulIntegerToFloat', operands), peaks]);
}
