import type { PendingOutput } from '@trunkline/core';

/** How soon a caller would hear that their worker had died. After a crash, the highest go first. */
export const Urgency = { idle: 0, callerSpeaking: 1, replyPlaying: 2, callerWaiting: 3 } as const;
export type Urgency = (typeof Urgency)[keyof typeof Urgency];

export function urgencyOf(owed: PendingOutput | undefined): Urgency {
  if (!owed) return Urgency.idle;
  if (owed.answer || owed.start || owed.silentMs !== undefined) return Urgency.callerWaiting;
  if (owed.lines.length > 0) return Urgency.replyPlaying;
  return owed.words ? Urgency.callerSpeaking : Urgency.idle;
}
