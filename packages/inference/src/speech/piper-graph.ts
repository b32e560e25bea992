import { ATTRIBUTE_TYPE, cutModel, declareValue, type OnnxModel, writeOnnx } from '../onnx/format.ts';

const VOCODER_FIRST_WEIGHT = 'dec.conv_pre.weight';
const FLOW_PREFIX = '/flow/';

/** The published graph's names for the values that pass between its parts. All are shaped [1, channels, frames]. */
export interface CutPoints {
  readonly plan: string;
  /** One channel, which is 1 for every frame that is not padding. */
  readonly mask: string;
  readonly latent: string;
}

/**
 * Cuts a Piper voice into encoder, flow and vocoder. Only the encoder needs the whole sentence, and the others need
 * only nearby frames.
 */
export function splitVoice(model: OnnxModel) {
  const { nodes, inputs, outputs } = model.graph;
  const plan = nodes.find((node) => node.inputs.length > 0 && node.outputs[0]?.startsWith(FLOW_PREFIX))?.inputs[0];
  const latent = nodes.find((node) => node.inputs.includes(VOCODER_FIRST_WEIGHT))?.inputs[0];
  const mask = nodes.find((node) => node.outputs[0] === latent)?.inputs[1];
  if (!plan || !mask || !latent) throw new Error('The file is not a Piper voice');
  // With its noise seeded, a process that is given the same texts says them the same way.
  for (const [index, node] of nodes.entries()) {
    if (node.op.startsWith('RandomNormal'))
      node.attributes.push({ name: 'seed', type: ATTRIBUTE_TYPE.float, float: index });
  }
  const values = (...names: string[]) => names.map((name) => declareValue(name, 'float32'));
  return {
    cutPoints: { plan, mask, latent } satisfies CutPoints,
    encoder: writeOnnx(cutModel(model, inputs, values(plan))),
    flow: writeOnnx(cutModel(model, values(plan, mask), values(latent))),
    vocoder: writeOnnx(inTwoDimensions(cutModel(model, values(latent), outputs))),
  };
}

/**
 * Gives a model of convolutions a further axis of length 1, so that it takes [1, channels, 1, frames]. ONNX Runtime has
 * its fastest kernels only for two dimensions.
 */
function inTwoDimensions(model: OnnxModel): OnnxModel {
  const convolutions = model.graph.nodes.filter(({ op }) => op.startsWith('Conv'));
  const weights = new Set(convolutions.map(({ inputs }) => inputs[1]));
  for (const tensor of model.graph.initializers)
    if (weights.has(tensor.name)) tensor.dims = tensor.dims.toSpliced(2, 0, 1);
  for (const attribute of convolutions.flatMap(({ attributes }) => attributes)) {
    if (attribute.type !== ATTRIBUTE_TYPE.ints) continue;
    // Padding has a value for each end of the axis.
    attribute.ints = (attribute.ints ?? []).flatMap((value) => [attribute.name === 'pads' ? 0 : 1, value]);
  }
  return model;
}
