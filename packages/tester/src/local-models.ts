import { pcm16 } from '@trunkline/audio';
import { identifyLanguage, languageOf } from '@trunkline/conversation';
import { type InferenceAddress, InferenceClient, type InferenceConfig } from '@trunkline/inference/client';
import { defaultModelsDir, type ModelName } from '@trunkline/inference/models';
import { createLog } from '@trunkline/process/log';
import { LOCAL_VOICE_LANGUAGES, localVoiceFor } from '@trunkline/providers';
import { InferenceHost } from '@trunkline/server/inference-host';
import { CallerAudio } from '@trunkline/simulator';

const VOICE_RATE = 16_000;

export interface LocalModels {
  readonly modelsDir: string;
  readonly address: InferenceAddress;
  readonly client: InferenceClient;
  /** Reaches the private process even where `client` reaches a remote server. */
  readonly localClient: InferenceClient;
  /** Fetches the models and starts the process that runs them, if that is still to do. */
  serve(models: readonly ModelName[]): Promise<void>;
  close(): Promise<void>;
}

/** Runs local models in a private inference process, without a server. */
export async function localModels(
  inference: InferenceConfig,
  modelsDir = defaultModelsDir(),
  dataDir = 'data',
): Promise<LocalModels> {
  const host = new InferenceHost(inference, { modelsDir, dataDir }, 'test', await createLog('error'));
  const client = new InferenceClient(host.address);
  const localClient = new InferenceClient(host.localAddress);
  return {
    modelsDir,
    address: host.address,
    client,
    localClient,
    serve: (models) => host.serve(models),
    close() {
      client.close();
      localClient.close();
      return host.close();
    },
  };
}

/** Synthesises a caller's line with the local voice of the language that it is in, or else the English one. */
export async function speakLocally(
  models: LocalModels,
  text: string,
  { pitch = 1, speed = 1 } = {},
): Promise<CallerAudio> {
  const language = /\p{sc=Hangul}/u.test(text) ? 'ko' : identifyLanguage(text, 'en', LOCAL_VOICE_LANGUAGES);
  const spoken = languageOf(language).spellOut(text);
  const request = {
    model: localVoiceFor(language),
    language,
    text: spoken,
    format: pcm16(VOICE_RATE),
    // Playing the audio at another rate changes its pitch, and also its pace, which this makes up for.
    speed: Math.min(2, Math.max(0.5, speed / pitch)),
    neededInMs: 0,
  };
  const pieces: Uint8Array[] = [];
  await models.serve([request.model]);
  await models.client.speak(request, (audio) => pieces.push(audio));
  return new CallerAudio(Buffer.concat(pieces), pcm16(100 * Math.round((VOICE_RATE * pitch) / 100)));
}
