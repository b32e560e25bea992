// Moonshine's decoder, laid out again over its published weights. The export spends most of a token's time on its
// thousand small operators, and on scoring the vocabulary in floats.
import { GraphBuilder } from '../onnx/graph-builder.ts';
import { rotationTables } from '../onnx/rotary.ts';
import type { ByteMatrix, MoonshineWeights } from './moonshine-weights.ts';

/** As in the model's `config.json`. */
export interface MoonshineConfig {
  readonly hidden_size: number;
  readonly decoder_num_hidden_layers: number;
  readonly decoder_num_attention_heads: number;
  readonly max_position_embeddings: number;
  readonly partial_rotary_factor: number;
  readonly rope_theta: number;
}

function operands(graph: GraphBuilder, { levels, rows, columns, scale, zero }: ByteMatrix): [string, string, string] {
  return [graph.bytes(levels, [rows, columns]), graph.scalar(scale), graph.bytes(Uint8Array.of(zero), [])];
}

function multiply(graph: GraphBuilder, input: string, ...operands: string[]): string {
  return graph.op('com.microsoft.DynamicQuantizeMatMul', [input, ...operands]);
}

/** From the encoder's output, `encoded`, to the keys and values that each decoder layer attends to, `heard.N`. */
export function buildMoonshineBridge(config: MoonshineConfig, weights: MoonshineWeights): Uint8Array {
  const graph = new GraphBuilder();
  const encoded = graph.input('encoded', 'float32');
  for (let slot = 0; slot < 2 * config.decoder_num_hidden_layers; slot++) {
    const matrix = weights.linear(`layers.${slot >> 1}.encoder_attn.${'kv'[slot % 2]}_proj`);
    const projected = multiply(graph, encoded, ...operands(graph, matrix));
    const byHead = graph.reshape(projected, 0, 0, config.decoder_num_attention_heads, -1);
    graph.output(`heard.${slot}`, graph.op('Transpose', [byHead], { perm: [0, 2, 1, 3] }));
  }
  return graph.finish();
}

/** From one token in `tokens`, its place in `positions`, `heard.N` and `past.N` to `logits` and `present.N`. */
export function buildMoonshineDecoder(config: MoonshineConfig, weights: MoonshineWeights): Uint8Array {
  const graph = new GraphBuilder();
  const heads = { num_heads: config.decoder_num_attention_heads };
  const rotated = Math.floor((config.hidden_size / heads.num_heads) * config.partial_rotary_factor);
  const positions = graph.reshape(graph.input('positions', 'int64'), 1, -1);
  const rotations = rotationTables(graph, config.max_position_embeddings, rotated, config.rope_theta);
  const vector = (name: string) => graph.floats(weights.vector(name));
  const linear = (input: string, name: string, ...bias: string[]) =>
    multiply(graph, input, ...operands(graph, weights.linear(name)), ...bias);
  const normalize = (input: string, name: string) => graph.op('LayerNormalization', [input, vector(`${name}.weight`)]);
  const rotate = (input: string) =>
    graph.op('com.microsoft.RotaryEmbedding', [input, positions, ...rotations], {
      ...heads,
      interleaved: 1,
      rotary_embedding_dim: rotated,
    });

  const [levels, ...scaling] = operands(graph, weights.embeddings());
  const embedded = graph.op('Gather', [levels, graph.input('tokens', 'int64')], { axis: 1 });
  let hidden = graph.reshape(graph.op('DequantizeLinear', [embedded, ...scaling]), 1, 1, -1);
  const add = (change: string) => {
    hidden = graph.op('Add', [hidden, change]);
  };

  for (let index = 0; index < config.decoder_num_hidden_layers; index++) {
    const layer = `layers.${index}`;
    const inputs = (name: string) => [0, 1].map((part) => graph.input(`${name}.${2 * index + part}`, 'float32'));
    const normalized = normalize(hidden, `${layer}.input_layernorm`);
    const project = (part: string) => linear(normalized, `${layer}.self_attn.${part}_proj`);
    const { attended, keys, values } = graph.opWithOutputs(
      'com.microsoft.MultiHeadAttention',
      [rotate(project('q')), rotate(project('k')), project('v'), '', '', '', ...inputs('past')],
      heads,
      ['attended', 'keys', 'values'],
    );
    graph.output(`present.${2 * index}`, keys);
    graph.output(`present.${2 * index + 1}`, values);
    add(linear(attended, `${layer}.self_attn.dense`));

    const queries = linear(normalize(hidden, `${layer}.post_attention_layernorm`), `${layer}.encoder_attn.q_proj`);
    const heard = graph.op('com.microsoft.MultiHeadAttention', [queries, ...inputs('heard')], heads);
    add(linear(heard, `${layer}.encoder_attn.dense`));

    const mlp = (input: string, name: string) =>
      linear(input, `${layer}.mlp.${name}`, vector(`${layer}.mlp.${name}.bias`));
    const expanded = mlp(normalize(hidden, `${layer}.final_layernorm`), 'up_proj');
    const { value, gate } = graph.opWithOutputs('Split', [expanded], { axis: -1 }, ['value', 'gate']);
    const silu = graph.op('com.microsoft.QuickGelu', [gate], { alpha: { float: 1 } });
    add(mlp(graph.op('Mul', [silu, value]), 'down_proj'));
  }
  graph.output('logits', multiply(graph, normalize(hidden, 'norm'), levels, ...scaling));
  return graph.finish();
}
