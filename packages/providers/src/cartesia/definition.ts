import { z } from 'zod';
import { accountSettings, checkAccount } from '../account.ts';
import { defineProvider } from '../definition.ts';

const VENDOR = { url: 'wss://api.cartesia.ai/tts/websocket', keyVariable: 'CARTESIA_API_KEY', imitated: false };

export const cartesiaTts = defineProvider({
  stage: 'tts',
  config: z
    .strictObject({
      provider: z.literal('cartesia'),
      ...accountSettings(VENDOR),
      model: z.string().optional(),
      voice: z.string().optional(),
    })
    .superRefine(checkAccount(VENDOR)),
  create() {
    throw new Error('The cartesia provider is not written yet');
  },
});
