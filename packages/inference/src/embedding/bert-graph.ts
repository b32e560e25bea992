import { ELEMENT } from '../onnx/format.ts';
import { GraphBuilder } from '../onnx/graph-builder.ts';
import { QuantizedMatrix } from '../onnx/quantized.ts';
import type { WeightReader } from '../onnx/safetensors.ts';
import { rowQuantizedLinear } from './row-quantized.ts';

/** As in the model's `config.json`. */
export interface BertConfig {
  readonly hidden_size: number;
  readonly num_hidden_layers: number;
  readonly num_attention_heads: number;
  readonly layer_norm_eps: number;
}

/** A BERT encoder with the inputs and output that published ONNX exports have. */
export async function buildBert(config: BertConfig, read: WeightReader): Promise<Uint8Array> {
  const graph = new GraphBuilder();
  const vector = async (...names: string[]) => graph.floats((await read(...names)).values);
  const table = async (name: string) => {
    const { values, rows, columns } = await read(`embeddings.${name}_embeddings.weight`);
    return graph.floats(values, [rows, columns]);
  };
  const linear = async (input: string, name: string) =>
    graph.op('Add', [rowQuantizedLinear(graph, input, await read(`${name}.weight`)), await vector(`${name}.bias`)]);
  const addAndNormalize = async (a: string, b: string, name: string) =>
    graph.op(
      'LayerNormalization',
      [graph.op('Add', [a, b]), await vector(`${name}.LayerNorm.weight`), await vector(`${name}.LayerNorm.bias`)],
      { epsilon: { float: config.layer_norm_eps } },
    );

  const ids = graph.input('input_ids', 'int64');
  const mask = graph.op('Cast', [graph.input('attention_mask', 'int64')], { to: ELEMENT.int32 });
  const words = new QuantizedMatrix(graph, await read('embeddings.word_embeddings.weight')).lookUp(ids);
  const types = graph.op('Gather', [await table('token_type'), graph.input('token_type_ids', 'int64')]);
  const positions = graph.op('Slice', [
    await table('position'),
    graph.integers(0),
    graph.op('Shape', [ids], { start: 1 }),
  ]);

  let hidden = await addAndNormalize(words, graph.op('Add', [types, positions]), 'embeddings');
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    const projections: string[] = [];
    for (const part of ['query', 'key', 'value'])
      projections.push(await linear(hidden, `${layer}.attention.self.${part}`));
    const attended = graph.op('com.microsoft.MultiHeadAttention', [...projections, '', mask], {
      num_heads: config.num_attention_heads,
    });
    const mixed = await linear(attended, `${layer}.attention.output.dense`);
    hidden = await addAndNormalize(hidden, mixed, `${layer}.attention.output`);
    const expanded = graph.op('com.microsoft.Gelu', [await linear(hidden, `${layer}.intermediate.dense`)]);
    hidden = await addAndNormalize(hidden, await linear(expanded, `${layer}.output.dense`), `${layer}.output`);
  }
  graph.output('last_hidden_state', hidden);
  return graph.finish();
}
