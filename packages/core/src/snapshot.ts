import { z } from 'zod';
import { END_REASONS } from './call.ts';
import type { SessionSnapshot } from './session.ts';

const toolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() });

const message = z.union([
  z.object({ role: z.enum(['system', 'user']), content: z.string() }),
  z.object({ role: z.literal('assistant'), content: z.string(), toolCalls: z.array(toolCall).optional() }),
  z.object({ role: z.literal('tool'), toolCallId: z.string(), content: z.string() }),
]);

const ending = z.object({
  reason: z.enum(END_REASONS),
  transferTo: z.string().optional(),
  meeting: z.string().optional(),
});

/** Checks a snapshot that was read from a store. The checkpoint that holds it carries the version. */
export const snapshotSchema: z.ZodType<SessionSnapshot> = z.object({
  agent: z.string(),
  history: z.array(message),
  state: z.record(z.string(), z.json()),
  elapsedMs: z.number().optional(),
  failedTransfers: z.number().optional(),
  owed: z
    .object({
      lines: z.array(z.object({ text: z.string(), interruptible: z.boolean() })),
      answer: z.boolean(),
      ending: ending.optional(),
      heard: z.string().optional(),
      words: z.string().optional(),
      silentMs: z.number().optional(),
      start: z.boolean().optional(),
    })
    .optional(),
  memory: z.record(z.string(), z.json()).optional(),
  sealed: z.string().optional(),
  fallback: z.string().optional(),
});
