import type { PendingOutput, SessionSnapshot } from '@trunkline/core';
import type { VoicemailDetector } from '../outbound/voicemail-detector.ts';
import type { LocalOnlyPolicy } from '../routing/local-only-policy.ts';
import type { AgentResolver } from '../startup/agent-resolver.ts';
import type { ToolRunner } from '../tools/tool-runner.ts';
import type { CallContext } from './context.ts';
import type { Responder } from './responder.ts';

/** The parts of a call that exist only once its agent is known. */
export interface Conversation {
  readonly context: CallContext;
  readonly responder: Responder;
  readonly tools: ToolRunner;
  readonly localOnly: LocalOnlyPolicy;
  readonly startedAt: number;
}

export type Phase =
  /** The agent function is running, or is being retried. */
  | { readonly name: 'resolving'; readonly resolver: AgentResolver; readonly conversation?: undefined }
  /** An outbound call was picked up, by a person or by a machine. */
  | { readonly name: 'detectingVoicemail'; readonly detector: VoicemailDetector; readonly conversation?: undefined }
  | { readonly name: 'active'; readonly conversation: Conversation; readonly toVoicemail?: boolean }
  /** The caller is on hold while a person is asked to take a warm transfer. */
  | { readonly name: 'consulting'; readonly conversation: Conversation }
  /** The gateway is transferring the call, and will say how that went. A call whose agent failed has no conversation. */
  | { readonly name: 'transferring'; readonly conversation: Conversation | undefined }
  /** The call has ended or moved. `nothingUnsaid` is false if a move cut a line short. */
  | { readonly name: 'over'; readonly conversation: Conversation | undefined; readonly nothingUnsaid: boolean };

export const NEXT_PHASES: Record<Phase['name'], readonly Phase['name'][]> = {
  resolving: ['detectingVoicemail', 'active', 'transferring', 'over'],
  detectingVoicemail: ['active', 'over'],
  active: ['consulting', 'transferring', 'over'],
  consulting: ['active', 'transferring', 'over'],
  transferring: ['over'],
  over: [],
};

/** What the agent owes the caller when the conversation starts or resumes. */
export function pendingAtStart(resume: SessionSnapshot | undefined): PendingOutput {
  if (!resume) return { start: true, lines: [], answer: false };
  const lastRole = resume.history.at(-1)?.role;
  return resume.owed ?? { lines: [], answer: lastRole === 'user' || lastRole === 'tool' };
}
