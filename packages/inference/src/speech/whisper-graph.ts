import { GraphBuilder } from '../onnx/graph-builder.ts';
import { QuantizedMatrix } from '../onnx/quantized.ts';
import type { WeightReader } from '../onnx/safetensors.ts';
import { hasBias, WhisperLayers } from './whisper-layers.ts';

const KERNEL = 3;

/** As in the model's `config.json`. The decoder has as many heads as the encoder. */
export interface WhisperConfig {
  readonly d_model: number;
  readonly encoder_layers: number;
  readonly decoder_layers: number;
  readonly encoder_attention_heads: number;
}

function layersOf(graph: GraphBuilder, config: WhisperConfig, read: WeightReader): WhisperLayers {
  const vector = async (name: string) => graph.floats((await read(name)).values);
  const linear = async (input: string, name: string) => {
    const product = new QuantizedMatrix(graph, await read(`${name}.weight`)).apply(input);
    return hasBias(name) ? graph.op('Add', [product, await vector(`${name}.bias`)]) : product;
  };
  return new WhisperLayers(graph, config.encoder_attention_heads, { vector, linear });
}

async function positionsOf(graph: GraphBuilder, read: WeightReader, half: 'encoder' | 'decoder'): Promise<string> {
  const { values, rows, columns } = await read(`model.${half}.embed_positions.weight`);
  return graph.floats(values, [rows, columns]);
}

/**
 * From `features` [1, 80, frames] to the keys and values that each decoder layer attends to, `heard.N`.
 * Published exports take only 30 s of frames; this takes fewer, and costs that much less.
 */
export async function buildWhisperEncoder(config: WhisperConfig, read: WeightReader): Promise<Uint8Array> {
  const graph = new GraphBuilder();
  const layers = layersOf(graph, config, read);

  let hidden = graph.input('features', 'float32');
  for (const stride of [1, 2]) {
    const name = `model.encoder.conv${stride}`;
    const { values, rows, columns } = await read(`${name}.weight`);
    const weights = [graph.floats(values, [rows, columns / KERNEL, KERNEL]), await layers.vector(`${name}.bias`)];
    const convolved = graph.op('Conv', [hidden, ...weights], { pads: [1, 1], strides: [stride] });
    hidden = graph.op('com.microsoft.Gelu', [convolved]);
  }
  const length = graph.op('Shape', [hidden], { start: 2 });
  const positions = graph.op('Slice', [await positionsOf(graph, read, 'encoder'), graph.integers(0), length]);
  hidden = graph.op('Add', [graph.op('Transpose', [hidden], { perm: [0, 2, 1] }), positions]);

  for (let index = 0; index < config.encoder_layers; index++)
    hidden = await layers.encode(hidden, `model.encoder.layers.${index}`);
  hidden = await layers.normalize(hidden, 'model.encoder.layer_norm');

  for (let slot = 0; slot < 2 * config.decoder_layers; slot++) {
    const name = `model.decoder.layers.${slot >> 1}.encoder_attn.${'kv'[slot % 2]}_proj`;
    const byHead = graph.reshape(await layers.linear(hidden, name), 0, 0, config.encoder_attention_heads, -1);
    graph.output(`heard.${slot}`, graph.op('Transpose', [byHead], { perm: [0, 2, 1, 3] }));
  }
  return graph.finish();
}

/** From `tokens`, their `positions`, `heard.N` and `past.N` to the last token's `logits`, and `present.N`. */
export async function buildWhisperDecoder(config: WhisperConfig, read: WeightReader): Promise<Uint8Array> {
  const graph = new GraphBuilder();
  const layers = layersOf(graph, config, read);
  const embeddings = new QuantizedMatrix(graph, await read('model.decoder.embed_tokens.weight'));
  const positions = graph.op('Gather', [await positionsOf(graph, read, 'decoder'), graph.input('positions', 'int64')]);

  let hidden = graph.op('Add', [embeddings.lookUp(graph.input('tokens', 'int64')), positions]);
  for (let index = 0; index < config.decoder_layers; index++) {
    const layer = `model.decoder.layers.${index}`;
    const inputs = (name: string) => [0, 1].map((part) => graph.input(`${name}.${2 * index + part}`, 'float32'));
    const { attended, keys, values } = graph.opWithOutputs(
      'com.microsoft.MultiHeadAttention',
      [...(await layers.project(hidden, layer)), '', '', '', ...inputs('past')],
      { ...layers.heads, unidirectional: 1 },
      ['attended', 'keys', 'values'],
    );
    graph.output(`present.${2 * index}`, keys);
    graph.output(`present.${2 * index + 1}`, values);
    hidden = await layers.addAttended(hidden, attended, `${layer}.self_attn`);

    const normalized = await layers.normalize(hidden, `${layer}.encoder_attn_layer_norm`);
    const queries = await layers.linear(normalized, `${layer}.encoder_attn.q_proj`);
    const heard = graph.op('com.microsoft.MultiHeadAttention', [queries, ...inputs('heard')], layers.heads);
    hidden = await layers.feedForward(await layers.addAttended(hidden, heard, `${layer}.encoder_attn`), layer);
  }
  const last = graph.slice(hidden, 1, -1, Number.MAX_SAFE_INTEGER);
  graph.output('logits', embeddings.apply(await layers.normalize(last, 'model.decoder.layer_norm')));
  return graph.finish();
}
