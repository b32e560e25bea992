import { DEFAULT_MODELS, modelsOf } from '@trunkline/inference/models';
import { z } from 'zod';
import { defineProvider } from '../definition.ts';
import { UtteranceStream } from './stt-stream.ts';

export const localStt = defineProvider({
  stage: 'stt',
  config: z.strictObject({
    provider: z.literal('local'),
    model: z.enum(modelsOf('stt')).default(DEFAULT_MODELS.stt).describe('The tiny one is faster, and mishears more'),
  }),
  models: ({ model }) => [model],
  languages: () => ['en'],
  create: ({ model }, { inference }) => ({
    name: 'local',
    local: true,
    prepare: () => inference.load(model),
    // The inference process converts, which spares the worker and sends fewer bytes.
    formatFor: (line) => line,
    open: ({ format }, listener) =>
      new UtteranceStream(format, (audio, signal) => inference.transcribe(model, audio, format, signal), listener),
  }),
});
