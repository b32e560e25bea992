// Prints, as JSON, what SmartTurn and the published graph each make of the same sentences, whole and broken off.
import { readFileSync } from 'node:fs';
import { decode, pcm16 } from '@trunkline/audio';
import { Tensor } from 'onnxruntime-node';
import { recording, spokenPrompts } from '../../../test/support/recordings.ts';
import { ModelSource } from '../src/engine/model-source.ts';
import { defaultModelsDir, ensureModels } from '../src/models/index.ts';
import { readOnnx, writeOnnx } from '../src/onnx/format.ts';
import { buildLogMel } from '../src/speech/log-mel-graph.ts';
import { SmartTurn } from '../src/turn/smart-turn.ts';

const WINDOW = 8 * 16_000;
const modelsDir = defaultModelsDir();
await ensureModels(['smart-turn'], { dir: modelsDir });
const source = new ModelSource('smart-turn', { modelsDir, threads: 1, executionProvider: 'cpu' });

// The published graph rounds every activation to 8 bits, which is noise of its own. This leaves only its weights rounded.
const model = readOnnx(readFileSync(source.path('smart-turn-v3.2-cpu.onnx')));
const weights = new Set(model.graph.initializers.map(({ name }) => name));
for (const node of model.graph.nodes) {
  if (/uantizeLinear$/.test(node.op) && !weights.has(node.inputs[0]))
    Object.assign(node, { op: 'Identity', inputs: [node.inputs[0]], attributes: [] });
}
const [logMel, reference] = [await source.session(buildLogMel()), await source.session(writeOnnx(model))];

async function published(samples) {
  const window = new Float32Array(WINDOW);
  window.set(samples.subarray(-WINDOW), Math.max(0, WINDOW - samples.length));
  const mean = window.reduce((sum, x) => sum + x) / WINDOW;
  const deviation = Math.sqrt(window.reduce((sum, x) => sum + (x - mean) ** 2, 0) / WINDOW + 1e-7);
  const normalized = window.map((x) => (x - mean) / deviation);
  const { features } = await logMel.run({ samples: new Tensor(normalized, [1, 1, WINDOW]) });
  return (await reference.run({ input_features: features })).logits.data[0];
}

const smartTurn = await SmartTurn.load(source);
const sentences = spokenPrompts().filter(({ text }) => text.split(' ').length >= 5);
const report = [];
for (const name of ['demo-congrats', ...sentences.slice(0, 7).map((sentence) => sentence.name)]) {
  const whole = decode(pcm16(16_000), recording(name, pcm16(16_000)));
  for (const samples of [whole, whole.subarray(0, Math.floor(0.6 * whole.length))])
    report.push({ actual: await smartTurn.finished(samples), expected: await published(samples) });
}
console.log(JSON.stringify(report));
