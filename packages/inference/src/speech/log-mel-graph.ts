import { GraphBuilder } from '../onnx/graph-builder.ts';

export const MEL_RATE = 16000;

const FRAME = 400;
const HOP = 160;
const BINS = FRAME / 2 + 1;
const BANDS = 80;

/** Whisper's log-mel spectrogram: `samples` [1, 1, n] to `features` [1, 80, n / 160]. */
export function buildLogMel(): Uint8Array {
  const graph = new GraphBuilder();
  const samples = graph.input('samples', 'float32');
  // The end is a hop short, as Whisper drops the last frame.
  const padded = graph.op('Pad', [samples, graph.integers(0, 0, FRAME / 2, 0, 0, FRAME / 2 - HOP)], {
    mode: 'reflect',
  });
  const squares = [Math.cos, Math.sin].map((wave) => {
    const part = graph.op('Conv', [padded, graph.floats(fourierBasis(wave), [BINS, 1, FRAME])], { strides: [HOP] });
    return graph.op('Mul', [part, part]);
  });
  const energy = graph.op('MatMul', [graph.floats(melFilters(), [BANDS, BINS]), graph.op('Add', squares)]);
  const log = graph.op('Div', [
    graph.op('Log', [graph.op('Max', [energy, graph.scalar(1e-10)])]),
    graph.scalar(Math.LN10),
  ]);
  const floored = graph.op('Max', [log, graph.op('Sub', [graph.op('ReduceMax', [log]), graph.scalar(8)])]);
  graph.output('features', graph.op('Div', [graph.op('Add', [floored, graph.scalar(4)]), graph.scalar(4)]));
  return graph.finish();
}

/** The Fourier basis, multiplied by a periodic Hann window. */
function fourierBasis(wave: (angle: number) => number): Float32Array {
  return Float32Array.from({ length: BINS * FRAME }, (_, i) => {
    const angle = (2 * Math.PI * (i % FRAME)) / FRAME;
    return (0.5 - 0.5 * Math.cos(angle)) * wave(Math.floor(i / FRAME) * angle);
  });
}

/** Triangles of equal area on Slaney's scale, which is linear up to mel 15 (1 kHz) and logarithmic above. */
function melFilters(): Float32Array {
  const logStep = Math.log(6.4) / 27;
  const topMel = 15 + Math.log(MEL_RATE / 2 / 1000) / logStep;
  const edgeHz = (index: number) => {
    const mel = (index * topMel) / (BANDS + 1);
    return mel < 15 ? (mel * 1000) / 15 : 1000 * Math.exp((mel - 15) * logStep);
  };
  return Float32Array.from({ length: BANDS * BINS }, (_, i) => {
    const band = Math.floor(i / BINS);
    const [low, centre, high] = [edgeHz(band), edgeHz(band + 1), edgeHz(band + 2)];
    const hz = ((i % BINS) * MEL_RATE) / FRAME;
    return (Math.max(0, Math.min((hz - low) / (centre - low), (high - hz) / (high - centre))) * 2) / (high - low);
  });
}
