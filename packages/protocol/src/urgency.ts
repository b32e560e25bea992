import type { PendingOutput } from '@trunkline/core';

/** How soon a caller would hear that their worker had died. After a crash, the most urgent calls move first. */
export const Urgency = { idle: 0, callerSpeaking: 1, replyPlaying: 2, callerWaiting: 3 } as const;
export type Urgency = (typeof Urgency)[keyof typeof Urgency];

export function urgencyOf(pending: PendingOutput | undefined): Urgency {
  if (!pending) return Urgency.idle;
  if (pending.answer || pending.start || pending.silentMs !== undefined) return Urgency.callerWaiting;
  if (pending.lines.length > 0) return Urgency.replyPlaying;
  return pending.words ? Urgency.callerSpeaking : Urgency.idle;
}
