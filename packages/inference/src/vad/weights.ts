import { floatsOf, type OnnxGraph, type OnnxTensor } from '../onnx/format.ts';
import type { VadRate } from './stream.ts';

export const ENCODER_STRIDES = [1, 2, 2, 1];

const NAMES = [
  'stft.forward_basis_buffer',
  ...ENCODER_STRIDES.flatMap((_, i) => [`encoder.${i}.reparam_conv.weight`, `encoder.${i}.reparam_conv.bias`]),
  ...['weight_ih', 'weight_hh', 'bias_ih', 'bias_hh'].map((part) => `decoder.rnn.${part}`),
  'decoder.decoder.2.weight',
  'decoder.decoder.2.bias',
];

export type SileroWeights = (name: string) => { values: Float32Array; dims: readonly number[] };

/**
 * Reads one rate's weights from the published graph, which holds a network for each rate in the two branches of an
 * `If`. Returns undefined for any other layout, and the published graph is then run as it is.
 */
export function findWeights(published: OnnxGraph, rate: VadRate): SileroWeights | undefined {
  const branchName = rate === 16000 ? 'then_branch' : 'else_branch';
  const branch = published.nodes.flatMap(({ attributes }) => attributes).find(({ name }) => name === branchName)?.graph;
  if (!branch) return undefined;
  // Version 6.3 keeps its weights as initializers. Version 5, which earlier releases downloaded and which is not
  // replaced on disk, keeps them as Constant nodes.
  const constants = branch.nodes.map(({ outputs, attributes }) => ({
    name: outputs[0],
    tensor: attributes[0]?.tensor,
  }));
  const all = [...branch.initializers.map((tensor) => ({ name: tensor.name, tensor })), ...constants];
  const find = (suffix: string) => all.find(({ name }) => name?.endsWith(suffix))?.tensor;
  if (!NAMES.every((name) => find(name)?.bytes.length)) return undefined;
  return (name) => {
    const tensor = find(name) as OnnxTensor;
    return { values: floatsOf(tensor), dims: tensor.dims };
  };
}
