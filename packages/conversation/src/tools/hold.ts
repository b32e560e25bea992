import type { Consultation, ConsultationResult } from '@trunkline/core';
import type { CallContext, Reply } from '../session/context.ts';
import { phrase } from '../session/phrases.ts';

const REASSURE_MS = 10_000;
/** Ringing, the briefing and the person's decision, together. */
const MAX_HOLD_MS = 180_000;

/** Keeps the caller company while a person is asked to take the call. */
export async function holdFor(context: CallContext, reply: Reply, request: Consultation): Promise<ConsultationResult> {
  const late = new AbortController();
  const cancelDeadline = context.clock.after(MAX_HOLD_MS, () => late.abort());
  let cancelReassurance = context.clock.after(REASSURE_MS, function reassure() {
    reply.say(phrase(context.agent, 'hold'));
    cancelReassurance = context.clock.after(REASSURE_MS, reassure);
  });
  reply.allow(MAX_HOLD_MS);
  const endSilence = reply.expectSilence();
  try {
    return await context.consult(request, AbortSignal.any([reply.signal, late.signal]));
  } finally {
    endSilence();
    cancelDeadline();
    cancelReassurance();
  }
}
