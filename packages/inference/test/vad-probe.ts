// Prints, as JSON, what SileroVad and Silero's published graph each make of the same audio.
import { decode, encode, pcm16 } from '@trunkline/audio';
import { Tensor } from 'onnxruntime-node';
import { recording } from '../../../test/support/recordings.ts';
import { defaultModelsDir, ensureModels, modelPath } from '../src/models/index.ts';
import { createSession } from '../src/onnx/session.ts';
import { SileroVad, VadStream } from '../src/vad/index.ts';

const dir = defaultModelsDir();
await ensureModels(['silero-vad'], { dir });
const session = await createSession(modelPath(dir, 'silero-vad', 'model.onnx'));
const vad = await SileroVad.load(dir);

async function published(samples, rate) {
  const [window, context] = [rate * 0.032, rate * 0.004];
  const padded = new Float32Array(context + samples.length);
  padded.set(samples, context);
  const sr = new Tensor(BigInt64Array.of(BigInt(rate)), []);
  let state = new Tensor(new Float32Array(256), [2, 1, 128]);
  const probabilities = [];
  for (let start = 0; start + window <= samples.length; start += window) {
    const input = new Tensor(padded.slice(start, start + context + window), [1, context + window]);
    const { output, stateN } = await session.run({ input, state, sr });
    probabilities.push(output.data[0]);
    state = stateN;
  }
  return probabilities;
}

const voice = (name, rate) => ({ name, rate, samples: decode(pcm16(rate), recording(name, pcm16(rate))) });
const clips = [
  voice('demo-instruct', 8000),
  voice('agent-pass', 16000),
  voice('vm-goodbye', 8000),
  {
    name: 'hum',
    rate: 8000,
    samples: Float32Array.from({ length: 8000 }, (_, i) => 0.1 * Math.sin((i * Math.PI) / 32)),
  },
];
// More streams than one batch holds, each fed in pieces of its own size.
const calls = [...clips, ...Array(150).fill(clips[2])].map((clip, index) => ({
  clip,
  stream: new VadStream(clip.rate, 'pcm16'),
  audio: encode(pcm16(clip.rate), clip.samples),
  pieceSize: [320, 3000, 193, 640][index % 4],
  probabilities: [],
  levels: [],
}));
for (let piece = 0; calls.some(({ audio, pieceSize }) => piece * pieceSize < audio.length); piece++) {
  for (const { audio, stream, pieceSize } of calls)
    stream.write(audio.subarray(piece * pieceSize, (piece + 1) * pieceSize));
  await vad.run(
    calls.map(({ stream }) => stream),
    (index, probability, level) => {
      calls[index].probabilities.push(probability);
      calls[index].levels.push(level);
    },
  );
}

const expected = new Map();
for (const clip of clips) expected.set(clip, await published(clip.samples, clip.rate));
const report = calls.map(({ clip, probabilities, levels }) => ({
  name: clip.name,
  probabilities,
  levels,
  expected: expected.get(clip),
}));
console.log(JSON.stringify(report));
