import { z } from 'zod';

export function modelSetting(fallback: string) {
  return z.string().min(1).default(fallback).describe("The service's name for the model.");
}

export const requiredModel = z
  .string({ error: 'Name the model to use' })
  .min(1)
  .describe("The service's name for the model.");

/** Declares the model that `trunkline init` writes for a provider whose `model` setting is required. */
export function suggestModel(model: string) {
  return { defaultModels: [model], template: { settings: `model: '${model}'` } };
}

export const sampleRate = z.literal([8000, 16_000, 22_050, 24_000, 44_100, 48_000]);

export const forcedSampleRate = sampleRate
  .optional()
  .describe("Exchange PCM at this rate, whatever the line's format.");

export const keyterms = z.array(z.string().min(1)).max(100).default([]).describe('Names and rare words to listen for.');

export const chatSettings = {
  temperature: z.number().min(0).max(2).optional().describe("The sampling temperature. Default: the model's own."),
  maxTokens: z.int().positive().optional().describe('The most tokens in one reply.'),
  extraBody: z
    .record(z.string(), z.json())
    .optional()
    .describe('More fields for each request, such as `reasoning_effort`.'),
};

export const maxCalls = z
  .int()
  .positive()
  .default(1)
  .describe('How many calls the server at `url` takes at once, across the cluster.');
