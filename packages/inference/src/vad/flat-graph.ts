import { GraphBuilder } from '../onnx/graph-builder.ts';
import { STATE_SIZE, type VadRate, windowShape } from './stream.ts';
import { ENCODER_STRIDES, type SileroWeights } from './weights.ts';

/**
 * Silero's arithmetic at one rate, with every convolution written as matrix products over the whole batch.
 * ONNX Runtime convolves one row at a time, which on rows this short is mostly overhead.
 */
export function buildFlatVad(weights: SileroWeights, rate: VadRate): Uint8Array {
  const graph = new GraphBuilder();
  let frames = spectrum(graph, weights, rate);
  for (const [index, stride] of ENCODER_STRIDES.entries()) {
    frames = convolve(graph, weights, `encoder.${index}.reparam_conv`, frames, stride);
  }

  const dense = (input: string, weightName: string, biasName: string) => {
    const { values, dims } = weights(weightName);
    const constants = [graph.floats(values, dims.slice(0, 2)), graph.floats(weights(biasName).values)];
    return graph.op('Gemm', [input, ...constants], { transB: 1 });
  };
  const state = graph.reshape(graph.input('state', 'float32'), -1, STATE_SIZE);
  const before = graph.opWithOutputs('Split', [state], { axis: 0 }, ['hidden', 'cell']);
  const sums = graph.op('Add', [
    dense(frames[0] as string, 'decoder.rnn.weight_ih', 'decoder.rnn.bias_ih'),
    dense(before.hidden, 'decoder.rnn.weight_hh', 'decoder.rnn.bias_hh'),
  ]);
  const gates = graph.opWithOutputs('Split', [sums], { axis: 1 }, ['input', 'forget', 'candidate', 'output']);
  const gated = (gate: string, value: string) => graph.op('Mul', [graph.op('Sigmoid', [gate]), value]);
  const cell = graph.op('Add', [
    gated(gates.forget, before.cell),
    gated(gates.input, graph.op('Tanh', [gates.candidate])),
  ]);
  const hidden = gated(gates.output, graph.op('Tanh', [cell]));

  const logit = dense(graph.op('Relu', [hidden]), 'decoder.decoder.2.weight', 'decoder.decoder.2.bias');
  graph.output('output', graph.op('Sigmoid', [logit]));
  graph.output('stateN', graph.op('Concat', [hidden, cell], { axis: 0 }));
  return graph.finish();
}

/** The magnitudes of each of the window's four half-overlapping frames. */
function spectrum(graph: GraphBuilder, weights: SileroWeights, rate: VadRate): string[] {
  const { values, dims } = weights('stft.forward_basis_buffer');
  const [rows, , size] = dims as [number, number, number];
  const { contextSize, rowSize } = windowShape(rate);
  const input = graph.input('input', 'float32');
  const basis = graph.floats(values, [rows, size]);
  const mirror = Array.from({ length: contextSize }, (_, i) => rowSize - 2 - i);
  const reflection = graph.op('Gather', [input, graph.integers(...mirror)], { axis: 1 });
  return [0, 1, 2, 3].map((index) => {
    const start = (index * size) / 2;
    const inside = graph.slice(input, 1, start, start + size);
    const frame = start + size > rowSize ? graph.op('Concat', [inside, reflection], { axis: 1 }) : inside;
    const parts = graph.op('Gemm', [frame, basis], { transB: 1 });
    const squares = graph.opWithOutputs('Split', [graph.op('Mul', [parts, parts])], { axis: 1 }, ['real', 'imaginary']);
    return graph.op('Sqrt', [graph.op('Add', [squares.real, squares.imaginary])]);
  });
}

/** A convolution three frames wide, then a ReLU. Taps that fall on the padding are left out. */
function convolve(
  graph: GraphBuilder,
  weights: SileroWeights,
  name: string,
  frames: string[],
  stride: number,
): string[] {
  const { values, dims } = weights(`${name}.weight`);
  const [outputs, inputs, width] = dims as [number, number, number];
  const bias = graph.floats(weights(`${name}.bias`).values);
  const results: string[] = [];
  for (let centre = 0; centre < frames.length; centre += stride) {
    const seen = frames.slice(Math.max(0, centre - 1), centre + 2);
    const firstTap = centre === 0 ? 1 : 0;
    const matrix = Float32Array.from({ length: seen.length * inputs * outputs }, (_, i) => {
      const row = Math.floor(i / outputs);
      const tap = firstTap + Math.floor(row / inputs);
      return values[((i % outputs) * inputs + (row % inputs)) * width + tap] as number;
    });
    const joined = seen.length > 1 ? graph.op('Concat', seen, { axis: 1 }) : (seen[0] as string);
    results.push(
      graph.op('Relu', [graph.op('Gemm', [joined, graph.floats(matrix, [seen.length * inputs, outputs]), bias])]),
    );
  }
  return results;
}
