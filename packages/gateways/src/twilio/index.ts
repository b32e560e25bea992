import { z } from 'zod';
import type { Gateway } from '../gateway.ts';
import { twilioControl } from './control.ts';
import { twilioMedia } from './media.ts';

const config = z.strictObject({
  authToken: z
    .string()
    .prefault(() => process.env.TWILIO_AUTH_TOKEN ?? '')
    .pipe(z.string().min(1, 'is missing. Set it here, or in the variable TWILIO_AUTH_TOKEN'))
    .describe("The account's auth token, which signs webhooks and streams. Default: TWILIO_AUTH_TOKEN."),
  accountSid: z
    .string()
    .prefault(() => process.env.TWILIO_ACCOUNT_SID ?? '')
    .describe('For dialling out. Default: TWILIO_ACCOUNT_SID.'),
  url: z.url().default('https://api.twilio.com').describe("Replaces the vendor's address."),
});

export type TwilioConfig = z.output<typeof config>;

export const twilio = {
  config,
  control: twilioControl,
  media: () => twilioMedia,
} satisfies Gateway<z.output<typeof config>>;
