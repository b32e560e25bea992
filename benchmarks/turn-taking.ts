// Early cut-offs, missed turns and false interruptions on recorded speech, against a plain silence timer.
// Run: npx tsx benchmarks/turn-taking.ts [--help]
import { InferenceClient } from '@trunkline/inference/client';
import { DEFAULT_MODELS, defaultModelsDir, ensureModels } from '@trunkline/inference/models';
import { SileroVad } from '@trunkline/inference/vad';
import { Command } from 'commander';
import { startInference } from '../test/support/inference.ts';
import { buildTrunkline } from './support/trunkline.ts';
import { measureEndOfTurn } from './turn-taking/end-of-turn.ts';
import { measureInterruptions } from './turn-taking/interruptions.ts';
import { sentences, turns } from './turn-taking/scenes.ts';

const options = new Command('turn-taking')
  .option('--noise <dBFS>', "the level of the caller's room; speech is near -18", Number, -55)
  .option('--tuning', 'use the half of the recordings that the defaults were tuned on')
  .option('--only <part>', 'turns or interruptions')
  .parse()
  .opts<{ noise: number; tuning?: boolean; only?: string }>();
const half = options.tuning ? 'tuning' : 'report';

buildTrunkline();
await ensureModels([DEFAULT_MODELS.vad, DEFAULT_MODELS.stt, DEFAULT_MODELS.turn, DEFAULT_MODELS.tts], {
  dir: defaultModelsDir(),
});
const server = await startInference();
const models = { vad: await SileroVad.load(defaultModelsDir()), inference: new InferenceClient(server.socketPath) };
try {
  if (options.only !== 'interruptions') {
    console.log('Turns cut off, and the median time from the end of the others to the reply');
    console.table(await measureEndOfTurn(models, turns(half), options.noise));
  }
  if (options.only !== 'turns') {
    console.log('Sounds over the agent. Only an interruption should stop it');
    console.table(await measureInterruptions(models, sentences(half), options.noise));
  }
} finally {
  models.inference.close();
  await server.stop();
}
