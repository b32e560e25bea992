import { InferenceClient, type InferenceConfig } from '@trunkline/inference/client';
import { defaultModelsDir, type ModelName } from '@trunkline/inference/models';
import { createLog } from '../log.ts';
import { InferenceHost } from '../server/inference-host.ts';

export interface LocalModels {
  readonly client: InferenceClient;
  /** Fetches the models and starts the process that runs them, if that is still to do. */
  serve(models: readonly ModelName[]): Promise<void>;
  close(): Promise<void>;
}

/** An inference process of the tester's own. */
export async function localModels(inference: InferenceConfig, modelsDir = defaultModelsDir()): Promise<LocalModels> {
  const host = new InferenceHost(inference, modelsDir, 'test', await createLog('error'));
  const client = new InferenceClient(host.address);
  return {
    client,
    serve: (models) => host.serve(models),
    close() {
      client.close();
      return host.close();
    },
  };
}
