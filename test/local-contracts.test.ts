import { TELEPHONE, writeWav } from '@trunkline/audio';
import { InferenceClient } from '@trunkline/inference/client';
import { createLlm, createStt, createTts, llmConfig, sttConfig, ttsConfig } from '@trunkline/providers';
import { llmContract, sttContract, ttsContract } from '@trunkline/simulator/contracts';
import { startInference } from './support/inference.ts';
import { recording } from './support/recordings.ts';

const server = await startInference();
const context = { inference: new InferenceClient(server.socketPath) };
const local = { provider: 'local' };
afterAll(async () => {
  context.inference.close();
  await server.stop();
});

const checks = {
  stt: sttContract(createStt(sttConfig.parse(local), context), {
    wav: writeWav(TELEPHONE, recording('hello-world')),
    says: /world/,
  }),
  llm: llmContract(createLlm(llmConfig.parse({ ...local, model: 'smollm2-135m' }), context), { callsTools: false }),
  tts: ttsContract(createTts(ttsConfig.parse(local), context)),
};

// On a fresh machine, the first use of a model downloads it.
for (const [stage, suite] of Object.entries(checks)) {
  for (const { name, run } of suite) test.concurrent(`the local ${stage} ${name}`, run, 300_000);
}
