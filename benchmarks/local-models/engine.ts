import { TELEPHONE } from '@trunkline/audio';
import { InferenceClient } from '@trunkline/inference/client';
import { DEFAULT_MODELS } from '@trunkline/inference/models';
import { percentiles } from '@trunkline/simulator';
import { startInference } from '../../test/support/inference.ts';
import { pinToServerCore } from '../support/cores.ts';

/** Runs `use` against a fresh inference process that has one core. */
export async function withEngine<T>(use: (client: InferenceClient) => Promise<T>, settings = {}): Promise<T> {
  const server = await startInference(settings);
  const client = new InferenceClient(server.socketPath);
  try {
    pinToServerCore(server.child.pid as number);
    return await use(client);
  } finally {
    client.close();
    await server.stop();
  }
}

export async function speak(
  client: InferenceClient,
  text: string,
  neededInMs = 0,
  onAudio: (audio: Uint8Array) => void = () => {},
): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  await client.speak({ model: DEFAULT_MODELS.tts, text, format: TELEPHONE, speed: 1, neededInMs }, (audio) => {
    pieces.push(audio);
    onAudio(audio);
  });
  return Buffer.concat(pieces);
}

export const rounded = (value: number, digits = 0) => Number(value.toFixed(digits));
export const median = (values: readonly number[]) => percentiles(values)?.p50 ?? Number.NaN;
