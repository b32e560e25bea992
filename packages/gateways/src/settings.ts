import { webUrl } from '@trunkline/core/web-fields';
import { z } from 'zod';

/** A string setting that defaults to an environment variable, and is empty if neither is set. */
export function optionalSetting(variable: string, description: string) {
  return z
    .string()
    .prefault(() => process.env[variable] ?? '')
    .describe(`${description} Default: ${variable}.`);
}

export function requiredSetting(variable: string, description: string) {
  return optionalSetting(variable, description)
    .pipe(z.string().min(1, `is missing. Set it here, or in the variable ${variable}`))
    .describe(`${description} Default: ${variable}.`);
}

export const apiUrl = webUrl.transform((url) => url.replace(/\/+$/, ''));

export function vendorUrl(address: string) {
  return apiUrl.prefault(address).describe("Replaces the vendor's address, for dialling out.");
}

export const sampleRateSetting = z
  .literal([8000, 16_000])
  .default(8000)
  .describe('The rate of the audio, both ways. 16000 helps only where callers have wideband lines.');
