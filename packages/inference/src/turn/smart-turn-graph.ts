// Smart Turn, which is a Whisper encoder with a classifier on top, laid out again over its published weights. The
// export always reads 8 s of frames, and spends over half of its time outside its matrix products.
import { floatsOf, type OnnxModel, type OnnxTensor } from '../onnx/format.ts';
import { GraphBuilder } from '../onnx/graph-builder.ts';
import { hasBias, WhisperLayers } from '../speech/whisper-layers.ts';

const LAYERS = 4;
const HEADS = 6;
const LAYER_MATRICES = ['self_attn.q_proj', 'self_attn.k_proj', 'self_attn.v_proj', 'self_attn.out_proj', 'fc1', 'fc2'];
/** The export names each matrix by a number, and the numbers rise in this order. */
const MATRICES = [
  ...Array.from({ length: LAYERS }, (_, index) =>
    LAYER_MATRICES.map((name) => `encoder.layers.${index}.${name}`),
  ).flat(),
  'pool_attention.0',
  'pool_attention.2',
];

/**
 * From `features` [1, 80, frames] to `probability`. The encoder has a token for each of `rows`, which index the
 * convolutions' output, at its place among `positions`. A token counts as many times as `counts` says.
 */
export async function buildSmartTurn({ graph: published }: OnnxModel): Promise<Uint8Array> {
  const graph = new GraphBuilder();
  const tensor = (name: string): OnnxTensor => {
    const found = published.initializers.find((each) => each.name === name);
    if (!found) throw new Error(`The file is not Smart Turn 3.2: it has no ${name}`);
    return found;
  };
  const numbers = published.initializers
    .flatMap(({ name }) => /^val_(\d+)_quantized$/.exec(name)?.[1] ?? [])
    .map(Number);
  numbers.sort((a, b) => a - b);
  const floats = (name: string) => graph.floats(floatsOf(tensor(name)), tensor(name).dims);
  const vector = async (name: string) => floats(`inner.${name}`);
  const linear = async (input: string, name: string) => {
    const matrix = `val_${numbers[MATRICES.indexOf(name)]}`;
    const operands = [input, graph.tensor(tensor(`${matrix}_quantized`)), floats(`${matrix}_scale`)];
    return graph.op(
      'com.microsoft.DynamicQuantizeMatMul',
      hasBias(name) ? [...operands, '', await vector(`${name}.bias`)] : operands,
    );
  };
  const dequantized = (layer: string) =>
    [`inner.${layer}.weight`, `inner.${layer}.bias`].map((name) => {
      const levels = tensor(`${name}_quantized`);
      const scales = floatsOf(tensor(name.endsWith('bias') ? `${name}_quantized_scale` : `${name}_scale`));
      const values = floatsOf(levels);
      const rowLength = values.length / scales.length;
      return graph.floats(
        values.map((level, i) => level * (scales[Math.floor(i / rowLength)] as number)),
        levels.dims,
      );
    });
  const gelu = (input: string) => graph.op('com.microsoft.Gelu', [input]);
  const layers = new WhisperLayers(graph, HEADS, { vector, linear });

  let hidden = graph.input('features', 'float32');
  for (const stride of [1, 2])
    hidden = gelu(
      graph.op('Conv', [hidden, ...dequantized(`encoder.conv${stride}`)], { pads: [1, 1], strides: [stride] }),
    );
  const byToken = graph.op('Transpose', [hidden], { perm: [0, 2, 1] });
  hidden = graph.op('Add', [
    graph.op('Gather', [byToken, graph.input('rows', 'int64')], { axis: 1 }),
    graph.op('Gather', [await vector('encoder.embed_positions.weight'), graph.input('positions', 'int64')]),
  ]);

  // Adding the logarithm of a count before a softmax weighs a token as that many copies of it.
  const logCounts = graph.op('Log', [graph.input('counts', 'float32')]);
  const length = graph.op('Shape', [logCounts]);
  const bias = graph.op('Expand', [logCounts, graph.op('Concat', [graph.integers(1, 1), length, length], { axis: 0 })]);
  for (let index = 0; index < LAYERS; index++) hidden = await layers.encode(hidden, `encoder.layers.${index}`, bias);
  hidden = await layers.normalize(hidden, 'encoder.layer_norm');

  const scores = await linear(graph.op('Tanh', [await linear(hidden, 'pool_attention.0')]), 'pool_attention.2');
  const shares = graph.op('Softmax', [graph.op('Add', [graph.reshape(scores, 1, -1), logCounts])]);
  const pooled = graph.reshape(graph.op('MatMul', [shares, hidden]), 1, -1);
  const dense = (input: string, index: number) =>
    graph.op('Gemm', [input, ...dequantized(`classifier.${index}`)], { transB: 1 });
  const logit = dense(gelu(dense(gelu(await layers.normalize(dense(pooled, 0), 'classifier.1')), 4)), 6);
  graph.output('probability', graph.op('Sigmoid', [logit]));
  return graph.finish();
}
