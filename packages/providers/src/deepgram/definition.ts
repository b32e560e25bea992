import { z } from 'zod';
import { accountSettings, checkAccount } from '../account.ts';
import { defineProvider } from '../definition.ts';

const VENDOR = { url: 'wss://api.deepgram.com/v1/listen', keyVariable: 'DEEPGRAM_API_KEY', imitated: false };

export const deepgramStt = defineProvider({
  stage: 'stt',
  config: z
    .strictObject({ provider: z.literal('deepgram'), ...accountSettings(VENDOR), model: z.string().optional() })
    .superRefine(checkAccount(VENDOR)),
  create() {
    throw new Error('The deepgram provider is not written yet');
  },
});
