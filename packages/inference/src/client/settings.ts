import { z } from 'zod';

import { TOKEN_VARIABLE } from './token.ts';

export const runtimeConfig = z.strictObject({
  threads: z.int().min(1).max(64).default(1).describe('Cores that one run of a model may use.'),
  executionProvider: z
    .enum(['cpu', 'cuda', 'tensorrt', 'coreml', 'dml', 'webgpu'])
    .default('cpu')
    .describe("ONNX Runtime's execution provider, for every model but the VAD."),
});

export const inferenceConfig = runtimeConfig.extend({
  url: z
    .url({ protocol: /^wss?$/ })
    .optional()
    .describe('Where `trunkline models serve` runs. By default this node runs the models itself.'),
  token: z
    .string()
    .min(1)
    .optional()
    .transform((token) => token ?? process.env[TOKEN_VARIABLE])
    .describe(`The token of the server at url. Default: ${TOKEN_VARIABLE}.`),
  maxCalls: z
    .int()
    .min(1)
    .optional()
    .describe('The most calls on local models at once. Default: measured at the start.'),
});

export type InferenceConfig = z.output<typeof inferenceConfig>;

/** The path of this node's socket, or a server on another machine. */
export type InferenceAddress = string | { readonly url: string; readonly token?: string | undefined };
