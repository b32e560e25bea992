import { z } from 'zod';
import type { Reattachment } from './messages.ts';

/** What a dispatcher relies on. It lets more pass, since a refusal would cost the worker's calls their owner. */
const reattachment = z.looseObject({
  type: z.literal('reattach'),
  id: z.string(),
  // It is killed if it hangs, and a lower number would name a whole group of processes.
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

/** Reads the first batch of a worker that outlived its dispatcher. Undefined if it is malformed. */
export function readReattachment(text: string): Reattachment | undefined {
  try {
    const [first] = JSON.parse(text);
    reattachment.parse(first);
    return first;
  } catch {
    return undefined;
  }
}
