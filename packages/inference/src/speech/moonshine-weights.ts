import { floatsOf, type OnnxModel, type OnnxTensor } from '../onnx/format.ts';

/** A weight is `(level - zero) * scale`. */
export interface ByteMatrix {
  readonly levels: Uint8Array;
  readonly rows: number;
  readonly columns: number;
  readonly scale: number;
  readonly zero: number;
}

/** The weights in Moonshine's published 8-bit decoder, by their layers' names, such as `layers.0.mlp.up_proj`. */
export class MoonshineWeights {
  readonly #tensors: Map<string, OnnxTensor>;
  /** The exported graph names each matrix by a number. Only the matrix's product has the layer's name. */
  readonly #matrixByProduct: Map<string | undefined, string | undefined>;

  constructor({ graph }: OnnxModel) {
    const nodes = graph.nodes.flatMap(({ attributes }) => attributes.flatMap((branch) => branch.graph?.nodes ?? []));
    this.#tensors = new Map(graph.initializers.map((tensor) => [tensor.name, tensor]));
    this.#matrixByProduct = new Map(nodes.map(({ inputs, outputs }) => [outputs[0], inputs[1]]));
  }

  vector(name: string): Float32Array {
    return floatsOf(this.#tensor(`model.decoder.${name}_merged_0`));
  }

  /** Shaped [inputs, outputs]. */
  linear(layer: string): ByteMatrix {
    const product = `/model/decoder/${layer.replace(/\.(?=\D)/g, '/')}/MatMul_output_0_output_quantized`;
    return this.#matrix(this.#matrixByProduct.get(product)?.replace(/_quantized$/, '') ?? layer);
  }

  /** Shaped [size, tokens], like a linear layer that scores each token. */
  embeddings(): ByteMatrix {
    const table = this.#matrix('model.decoder.embed_tokens.weight_merged_0');
    const { rows, columns } = table;
    const levels = new Uint8Array(rows * columns);
    for (let column = 0; column < columns; column++) {
      for (let row = 0; row < rows; row++) levels[column * rows + row] = table.levels[row * columns + column] as number;
    }
    return { ...table, levels, rows: columns, columns: rows };
  }

  #matrix(name: string): ByteMatrix {
    const { bytes, dims } = this.#tensor(`${name}_quantized`);
    const [rows, columns] = dims as [number, number];
    const scale = this.#tensor(`${name}_scale`).floats?.[0] as number;
    const zero = this.#tensor(`${name}_zero_point`).int32s?.[0] as number;
    return { levels: bytes, rows, columns, scale, zero };
  }

  #tensor(name: string): OnnxTensor {
    const tensor = this.#tensors.get(name);
    if (!tensor) throw new Error(`The file is not a Moonshine decoder: it has no ${name}`);
    return tensor;
  }
}
