import type { Tokenizer } from '@huggingface/tokenizers';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ModelSource } from '../engine/model-source.ts';
import { floats } from '../onnx/session.ts';
import { type BertConfig, buildBert } from './bert-graph.ts';

const MAX_TOKENS = 128;

/** MiniLM: turns texts into unit vectors. */
export class SentenceEncoder {
  readonly #session: InferenceSession;
  readonly #tokenizer: Tokenizer;

  private constructor(session: InferenceSession, tokenizer: Tokenizer) {
    this.#session = session;
    this.#tokenizer = tokenizer;
  }

  static async load(source: ModelSource): Promise<SentenceEncoder> {
    const config = await source.json<BertConfig>('config.json');
    // The model is too small to gain from a GPU, and WebGPU's attention takes no padding mask.
    const session = await source.onCpu().builtSession((read) => buildBert(config, read));
    return new SentenceEncoder(session, await source.tokenizer());
  }

  async embed(texts: readonly string[]): Promise<Float32Array[]> {
    const rows = texts.map((text, index) => ({ index, ids: this.#tokenize(text) }));
    rows.sort((a, b) => a.ids.length - b.ids.length);
    const vectors = new Array<Float32Array>(texts.length);
    for (const group of groupByLength(rows)) {
      const pooled = await this.#run(group.map(({ ids }) => ids));
      for (const [row, { index }] of group.entries()) vectors[index] = pooled[row] as Float32Array;
    }
    return vectors;
  }

  #tokenize(text: string): number[] {
    const { ids } = this.#tokenizer.encode(text);
    // The last token marks the end, and stays.
    if (ids.length > MAX_TOKENS) ids.splice(MAX_TOKENS - 1, ids.length - MAX_TOKENS);
    return ids;
  }

  async #run(rows: readonly number[][]): Promise<Float32Array[]> {
    const length = Math.max(...rows.map((ids) => ids.length));
    const inputIds = new BigInt64Array(rows.length * length);
    const mask = new BigInt64Array(inputIds.length);
    for (const [row, ids] of rows.entries()) {
      inputIds.set(ids.map(BigInt), row * length);
      mask.fill(1n, row * length, row * length + ids.length);
    }
    const dims = [rows.length, length];
    const outputs = await this.#session.run({
      input_ids: new Tensor(inputIds, dims),
      attention_mask: new Tensor(mask, dims),
      token_type_ids: new Tensor(new BigInt64Array(inputIds.length), dims),
    });
    const hidden = floats(outputs, 'last_hidden_state');
    const size = hidden.length / inputIds.length;
    return rows.map((ids, row) => unitMean(hidden.subarray(row * length * size), ids.length, size));
  }
}

/** A run has a fixed cost of about this many tokens. */
const RUN_COST_TOKENS = 16;

/** Texts in one run are padded to the longest. Cuts sorted rows wherever padding would cost more than another run. */
function groupByLength<Row extends { ids: readonly number[] }>(sorted: readonly Row[]): Row[][] {
  const groups: Row[][] = [];
  let padding = Number.POSITIVE_INFINITY;
  for (const row of sorted) {
    const group = groups.at(-1) ?? [];
    padding += group.length * (row.ids.length - (group.at(-1)?.ids.length ?? 0));
    if (padding <= RUN_COST_TOKENS) {
      group.push(row);
    } else {
      groups.push([row]);
      padding = 0;
    }
  }
  return groups;
}

function unitMean(hidden: Float32Array, tokens: number, size: number): Float32Array {
  const vector = new Float32Array(size);
  let squares = 0;
  for (let i = 0; i < size; i++) {
    let sum = 0;
    for (let token = 0; token < tokens; token++) sum += hidden[token * size + i] as number;
    vector[i] = sum;
    squares += sum * sum;
  }
  const norm = Math.sqrt(squares);
  for (let i = 0; i < size; i++) vector[i] = (vector[i] as number) / norm;
  return vector;
}
