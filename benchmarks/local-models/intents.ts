import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { InferenceClient } from '@trunkline/inference/client';
import { defaultModelsDir, ensureModels, MODELS, modelPath } from '@trunkline/inference/models';
import { BUILT_FILE } from '../../packages/inference/src/engine/model-source.ts';
import { download, hubUrl } from '../../packages/inference/src/models/hub.ts';
import { rounded, withEngine } from './engine.ts';
import { INTENTS } from './intent-phrases.ts';

const MEASURE_MS = 4000;
const FP32_EXPORT = { repository: 'Xenova/all-MiniLM-L6-v2', revision: '751bff37182d3f1213fa05d7196b954e230abad9' };
const FP32 = {
  path: 'onnx/model.onnx',
  bytes: 90_387_606,
  sha256: '759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e',
};
const TESTS = INTENTS.flatMap(({ name, tests }) => tests.map((text) => ({ name, text })));

/** A model folder in which the unquantized MiniLM stands in for the INT8 one. */
async function fp32Folder(): Promise<string> {
  const dir = defaultModelsDir();
  await ensureModels(['minilm'], { dir });
  const fp32 = modelPath(dir, 'minilm', FP32.path);
  if (!existsSync(fp32)) await download(hubUrl(FP32_EXPORT, FP32), FP32, fp32, () => {});
  const folder = mkdtempSync(join(tmpdir(), 'fp32-'));
  mkdirSync(join(folder, 'minilm'));
  for (const { path } of MODELS.minilm.files) {
    symlinkSync(modelPath(dir, 'minilm', path), modelPath(folder, 'minilm', path));
  }
  symlinkSync(fp32, modelPath(folder, 'minilm', BUILT_FILE));
  return folder;
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

/** Each caller asks again as soon as it has an answer. A phrase gets the intent of its nearest example. */
async function classifyFor(client: InferenceClient, callers: number) {
  const examples = await Promise.all(INTENTS.map((intent) => client.embed('minilm', intent.examples)));
  let asked = 0;
  let right = 0;
  const startedAt = performance.now();
  const caller = async () => {
    while (performance.now() - startedAt < MEASURE_MS || asked % TESTS.length !== 0) {
      const { name, text } = TESTS[asked++ % TESTS.length] as (typeof TESTS)[number];
      const [vector] = (await client.embed('minilm', [text])) as [Float32Array];
      const scores = examples.map((vectors) => Math.max(...vectors.map((example) => dot(example, vector))));
      if (INTENTS[scores.indexOf(Math.max(...scores))]?.name === name) right++;
    }
  };
  await Promise.all(Array.from({ length: callers }, caller));
  const seconds = (performance.now() - startedAt) / 1000;
  return { callers, 'requests a second': rounded(asked / seconds), 'accuracy %': rounded((100 * right) / asked, 1) };
}

export async function measureIntents(): Promise<object[]> {
  const folder = await fp32Folder();
  const rows = [];
  for (const [weights, modelsDir] of Object.entries({ FP32: folder, INT8: defaultModelsDir() })) {
    for (const callers of [1, 64]) {
      rows.push({ weights, ...(await withEngine((client) => classifyFor(client, callers), { modelsDir })) });
    }
  }
  rmSync(folder, { recursive: true });
  return rows;
}
