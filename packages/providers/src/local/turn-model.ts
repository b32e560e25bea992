import type { TurnModel } from '@trunkline/conversation';
import type { InferenceClient } from '@trunkline/inference/client';

export function localTurnModel(inference: InferenceClient): TurnModel {
  return { finished: (audio, format, signal) => inference.turnFinished(audio, format, signal) };
}
