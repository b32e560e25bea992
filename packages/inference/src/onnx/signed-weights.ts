import { Tensor } from 'onnxruntime-node';
import { ELEMENT, type OnnxModel, type OnnxTensor } from './format.ts';
import { GraphBuilder } from './graph-builder.ts';
import { createSession, floats } from './session.ts';

/**
 * ONNX Runtime multiplies by signed 8-bit weights two or three times as fast as by unsigned ones. But an x86 processor
 * without VNNI then adds pairs of products in 16 bits, and large ones overflow. This tries the largest.
 */
export async function signedProductsAreExact(): Promise<boolean> {
  const size = 64;
  const graph = new GraphBuilder();
  const weights = graph.bytes(new Int8Array(size * size).fill(127), [size, size]);
  const operands = [graph.input('input', 'float32'), weights, graph.scalar(1 / 127)];
  graph.output('sums', graph.op('com.microsoft.DynamicQuantizeMatMul', operands));
  const session = await createSession(graph.finish());
  const sums = floats(await session.run({ input: new Tensor(new Float32Array(size).fill(1), [1, size]) }), 'sums');
  await session.release();
  return sums.every((sum) => Math.round(sum) === size);
}

/** The second input of each is its weights, and the fourth their zero point. */
const PRODUCTS = ['MatMulInteger', 'DynamicQuantizeMatMul'];

/** Lowers the unsigned weights of a model's matrix products, and their zero points, by 128. The results stay the same. */
export function withSignedWeights(model: OnnxModel): OnnxModel {
  const { nodes, initializers } = model.graph;
  const names = new Set(nodes.flatMap(({ op, inputs }) => (PRODUCTS.includes(op) ? [inputs[1], inputs[3]] : [])));
  const converted = initializers.map((tensor) =>
    names.has(tensor.name) && tensor.type === ELEMENT.uint8 ? signed(tensor) : tensor,
  );
  return { ...model, graph: { ...model.graph, initializers: converted } };
}

function signed({ name, dims, bytes, int32s = [] }: OnnxTensor): OnnxTensor {
  const levels = Uint8Array.from(bytes.length > 0 ? bytes : int32s);
  for (let i = 0; i < levels.length; i++) levels[i] = (levels[i] as number) ^ 0x80;
  return { name, dims, type: ELEMENT.int8, bytes: levels };
}
