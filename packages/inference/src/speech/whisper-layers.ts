import type { GraphBuilder } from '../onnx/graph-builder.ts';

/** Puts a model's weights into the graph, by their names in Whisper's checkpoints. */
export interface LayerWeights {
  vector(name: string): Promise<string>;
  linear(input: string, name: string): Promise<string>;
}

/** The layers that Whisper's encoder, its decoder and the turn model have in common. */
export class WhisperLayers {
  readonly heads: { readonly num_heads: number };
  readonly linear: LayerWeights['linear'];
  readonly vector: LayerWeights['vector'];
  readonly #graph: GraphBuilder;

  constructor(graph: GraphBuilder, heads: number, { vector, linear }: LayerWeights) {
    this.#graph = graph;
    this.heads = { num_heads: heads };
    this.linear = linear;
    this.vector = vector;
  }

  async normalize(input: string, name: string): Promise<string> {
    const weights = [await this.vector(`${name}.weight`), await this.vector(`${name}.bias`)];
    return this.#graph.op('LayerNormalization', [input, ...weights]);
  }

  /** Queries, keys and values for a layer's attention to its own input. */
  async project(hidden: string, layer: string): Promise<string[]> {
    const normalized = await this.normalize(hidden, `${layer}.self_attn_layer_norm`);
    const projections: string[] = [];
    for (const part of 'qkv') projections.push(await this.linear(normalized, `${layer}.self_attn.${part}_proj`));
    return projections;
  }

  async addAttended(hidden: string, attended: string, attention: string): Promise<string> {
    return this.#graph.op('Add', [hidden, await this.linear(attended, `${attention}.out_proj`)]);
  }

  async feedForward(hidden: string, layer: string): Promise<string> {
    const expanded = await this.linear(await this.normalize(hidden, `${layer}.final_layer_norm`), `${layer}.fc1`);
    const activated = this.#graph.op('com.microsoft.Gelu', [expanded]);
    return this.#graph.op('Add', [hidden, await this.linear(activated, `${layer}.fc2`)]);
  }

  /** One layer of the encoder. `attentionBias` [1, 1, tokens, tokens] is added to the attention's scores. */
  async encode(hidden: string, layer: string, attentionBias?: string): Promise<string> {
    const inputs = [...(await this.project(hidden, layer)), ...(attentionBias ? ['', '', attentionBias] : [])];
    const attended = this.#graph.op('com.microsoft.MultiHeadAttention', inputs, this.heads);
    return this.feedForward(await this.addAttended(hidden, attended, `${layer}.self_attn`), layer);
  }
}

/** Only the projections to keys have no bias. */
export const hasBias = (linear: string) => !linear.endsWith('k_proj');
