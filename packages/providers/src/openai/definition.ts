import { z } from 'zod';
import { accountSettings, checkAccount } from '../account.ts';
import { defineProvider } from '../definition.ts';

const VENDOR = { url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY', imitated: true };

export const openAiChat = defineProvider({
  stage: 'llm',
  config: z
    .strictObject({ provider: z.literal('openai'), ...accountSettings(VENDOR), model: z.string().optional() })
    .superRefine(checkAccount(VENDOR)),
  create() {
    throw new Error('The openai provider is not written yet');
  },
});
