import { z } from 'zod';
import type { Reattachment } from './messages.ts';

/** Only the fields that the dispatcher relies on are checked, because a refusal leaves the worker's calls unowned. */
const reattachment = z.looseObject({
  type: z.literal('reattach'),
  id: z.string(),
  // The dispatcher kills a worker that hangs, and a pid of zero or less would name a whole process group.
  pid: z.int32().positive(),
  calls: z.array(
    z.looseObject({
      info: z.looseObject({ id: z.string(), gateway: z.string(), agent: z.string(), startedAt: z.number() }),
      epoch: z.int(),
      checkpoint: z.string().optional(),
      events: z.array(z.looseObject({ type: z.string() })),
      ending: z.looseObject({ reason: z.string() }).optional(),
    }),
  ),
});

/** Reads the first batch of a worker that outlived its dispatcher. Returns undefined if the batch is malformed. */
export function readReattachment(text: string): Reattachment | undefined {
  try {
    const [first] = JSON.parse(text);
    reattachment.parse(first);
    return first;
  } catch {
    return undefined;
  }
}
