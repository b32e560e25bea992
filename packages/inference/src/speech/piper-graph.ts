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
    vocoder: writeOnnx(cutModel(model, values(latent), outputs)),
  };
}
