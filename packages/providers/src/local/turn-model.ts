import type { TurnModel } from '@trunkline/core';
import type { InferenceClient } from '@trunkline/inference/client';

export function localTurnModel(inference: InferenceClient): TurnModel {
  return {
    prepare: () => inference.load('smart-turn'),
    finished: (audio, format, signal) => inference.turnFinished(audio, format, signal),
  };
}
