import { GraphBuilder } from '../onnx/graph-builder.ts';
import { QuantizedMatrix } from '../onnx/quantized.ts';
import { rotationTables } from '../onnx/rotary.ts';
import type { WeightReader } from '../onnx/safetensors.ts';

/** The most tokens that the prompt and the reply may have together. */
export const CONTEXT_TOKENS = 2048;

/** As in the model's `config.json`. */
export interface LlamaConfig {
  readonly hidden_size: number;
  readonly num_hidden_layers: number;
  readonly num_attention_heads: number;
  readonly num_key_value_heads: number;
  readonly rms_norm_eps: number;
  readonly rope_theta: number;
}

export function headSize(config: LlamaConfig): number {
  return config.hidden_size / config.num_attention_heads;
}

/**
 * Builds a Llama decoder with tied embeddings, for one sequence. The graph takes `tokens`, their `positions`,
 * `last_position`, `length` (the past and these tokens), and each layer's keys and values so far as `past.N`, shaped
 * [1, heads, capacity, size]. The graph gives the `logits` of the tokens from `scored_from` on, and in `added` only the
 * new keys and values. ONNX Runtime copies every output, which for a whole cache would cost as much as the model.
 */
export async function buildLlama(config: LlamaConfig, read: WeightReader): Promise<Uint8Array> {
  const graph = new GraphBuilder();
  const linear = async (input: string, ...names: string[]) =>
    new QuantizedMatrix(graph, await read(...names.map((name) => `${name}.weight`))).apply(input);
  const normalize = async (input: string, name: string) =>
    graph.op('SimplifiedLayerNormalization', [input, graph.floats((await read(`${name}.weight`)).values)], {
      epsilon: { float: config.rms_norm_eps },
    });

  const positions = graph.input('positions', 'int64');
  const lengths = [graph.input('last_position', 'int32'), graph.input('length', 'int32')];
  const rotations = rotationTables(graph, CONTEXT_TOKENS, headSize(config), config.rope_theta);
  const embeddings = new QuantizedMatrix(graph, await read('model.embed_tokens.weight'));
  const added: string[] = [];

  let hidden = embeddings.lookUp(graph.input('tokens', 'int64'));
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `model.layers.${index}`;
    const projections = ['q', 'k', 'v'].map((part) => `${layer}.self_attn.${part}_proj`);
    const packed = await linear(await normalize(hidden, `${layer}.input_layernorm`), ...projections);
    const past = [2 * index, 2 * index + 1].map((slot) => graph.input(`past.${slot}`, 'float32'));
    const { attended, keys, values } = graph.opWithOutputs(
      'com.microsoft.GroupQueryAttention',
      [packed, '', '', ...past, ...lengths, ...rotations],
      { num_heads: config.num_attention_heads, kv_num_heads: config.num_key_value_heads, do_rotary: 1 },
      ['attended', 'keys', 'values'],
    );
    added.push(...[keys, values].map((all) => graph.op('Gather', [all, positions], { axis: 2 })));
    hidden = graph.op('Add', [hidden, await linear(attended, `${layer}.self_attn.o_proj`)]);

    const normalized = await normalize(hidden, `${layer}.post_attention_layernorm`);
    const gate = await linear(normalized, `${layer}.mlp.gate_proj`);
    const silu = graph.op('com.microsoft.QuickGelu', [gate], { alpha: { float: 1 } });
    const gated = graph.op('Mul', [silu, await linear(normalized, `${layer}.mlp.up_proj`)]);
    hidden = graph.op('Add', [hidden, await linear(gated, `${layer}.mlp.down_proj`)]);
  }

  const scoredFrom = graph.input('scored_from', 'int64');
  const scored = graph.op('Slice', [hidden, scoredFrom, graph.integers(CONTEXT_TOKENS), graph.integers(1)]);
  graph.output('logits', embeddings.apply(await normalize(scored, 'model.norm')));
  graph.output('added', graph.op('Concat', added, { axis: 0 }));
  return graph.finish();
}
