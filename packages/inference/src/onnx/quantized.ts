import { ELEMENT } from './format.ts';
import type { GraphBuilder } from './graph-builder.ts';
import type { Matrix } from './safetensors.ts';

const BLOCK_SIZE = 64;
const ZERO = 128;
const INT8_ARITHMETIC = 4;

/**
 * A weight matrix in 8 bits, with one scale for each block of a row. Inputs are quantized by block too,
 * so the few huge activations of a language model do not flatten the others.
 */
export class QuantizedMatrix {
  readonly #graph: GraphBuilder;
  readonly #rows: number;
  readonly #columns: number;
  readonly #levels: string;
  readonly #scales: string;

  constructor(graph: GraphBuilder, { values, rows, columns }: Matrix) {
    if (columns % BLOCK_SIZE !== 0) throw new Error(`A row of ${columns} weights is no multiple of ${BLOCK_SIZE}`);
    const { levels, scales } = quantize(values);
    this.#graph = graph;
    this.#rows = rows;
    this.#columns = columns;
    this.#levels = graph.bytes(levels, [rows, columns / BLOCK_SIZE, BLOCK_SIZE]);
    this.#scales = graph.floats(scales, [rows, columns / BLOCK_SIZE]);
  }

  /** As a linear layer: `input` times this matrix's transpose. */
  apply(input: string): string {
    return this.#graph.op('com.microsoft.MatMulNBits', [input, this.#levels, this.#scales], {
      K: this.#columns,
      N: this.#rows,
      bits: 8,
      block_size: BLOCK_SIZE,
      accuracy_level: INT8_ARITHMETIC,
    });
  }

  /** As an embedding table, for ids of shape [batch, tokens]. */
  lookUp(ids: string): string {
    const graph = this.#graph;
    const levels = graph.op('Cast', [graph.op('Gather', [this.#levels, ids])], { to: ELEMENT.float32 });
    const scales = graph.op('Unsqueeze', [graph.op('Gather', [this.#scales, ids]), graph.integers(-1)]);
    return graph.reshape(graph.op('Mul', [graph.op('Sub', [levels, graph.scalar(ZERO)]), scales]), 0, 0, -1);
  }
}

function quantize(values: Float32Array): { levels: Uint8Array; scales: Float32Array } {
  const levels = new Uint8Array(values.length);
  const scales = new Float32Array(values.length / BLOCK_SIZE);
  for (let start = 0; start < values.length; start += BLOCK_SIZE) {
    let peak = 0;
    for (let i = start; i < start + BLOCK_SIZE; i++) peak = Math.max(peak, Math.abs(values[i] as number));
    scales[start / BLOCK_SIZE] = peak / 127;
    const gain = peak === 0 ? 0 : 127 / peak;
    // Storing into the array drops the fraction.
    for (let i = start; i < start + BLOCK_SIZE; i++) levels[i] = (values[i] as number) * gain + ZERO + 0.5;
  }
  return { levels, scales };
}
