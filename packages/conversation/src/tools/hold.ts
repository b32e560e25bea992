import type { Consultation, ConsultationResult } from '@trunkline/core';
import type { Reply } from '../reply/reply.ts';
import type { CallContext } from '../session/context.ts';
import { phrase } from '../session/phrases.ts';

const REASSURE_MS = 10_000;
/** This limit covers the ringing, the briefing and the person's decision. */
const MAX_HOLD_MS = 180_000;

/** Asks a person to take the call, and repeats the hold phrase to the caller meanwhile. */
export async function holdFor(context: CallContext, reply: Reply, request: Consultation): Promise<ConsultationResult> {
  const late = new AbortController();
  const cancelDeadline = context.clock.after(MAX_HOLD_MS, () => late.abort());
  let cancelReassurance = context.clock.after(REASSURE_MS, function reassure() {
    reply.say(phrase(context.agent, 'hold'));
    cancelReassurance = context.clock.after(REASSURE_MS, reassure);
  });
  reply.extendDeadline(MAX_HOLD_MS);
  const endSilence = reply.expectSilence();
  try {
    return await context.consult(request, AbortSignal.any([reply.signal, late.signal]));
  } finally {
    endSilence();
    cancelDeadline();
    cancelReassurance();
  }
}
