import type { Message } from '@trunkline/core';
import type { ChatMessage } from '@trunkline/inference/client';
import { DEFAULT_MODELS, modelsOf } from '@trunkline/inference/models';
import { z } from 'zod';
import { defineProvider } from '../definition.ts';

export const localLlm = defineProvider({
  stage: 'llm',
  config: z.strictObject({
    provider: z.literal('local'),
    model: z
      .enum(modelsOf('llm'))
      .default(DEFAULT_MODELS.llm)
      .describe('The chat model. The smaller one is faster, and more often wrong.'),
    maxTokens: z.int().min(1).max(512).default(80).describe('The most tokens in one reply.'),
  }),
  models: ({ model }) => [model],
  languages: () => ['en'],
  create: ({ model, maxTokens }, { inference }) => ({
    name: 'local',
    local: true,
    slow: true,
    prepare: () => inference.load(model),
    async complete({ messages }, onText, signal) {
      const request = { model, maxTokens, messages: messages.flatMap(toChatMessages) };
      const { inputTokens, outputTokens } = await inference.chat(request, onText, signal);
      return { toolCalls: [], usage: { inputTokens, outputTokens } };
    },
  }),
});

/** These models were not trained to call tools, but can use what a tool has returned. */
function toChatMessages({ role, content }: Message): ChatMessage[] {
  if (role === 'tool') return [{ role: 'user', content: `(A tool returned: ${content})` }];
  return content ? [{ role, content }] : [];
}
