import type { CallInfo, Json } from '@trunkline/core';
import type { Agent } from './agent.ts';

/** The config has no such agent, or its function returned one that is not valid, so asking again would not help. */
export class InvalidAgentError extends Error {
  override readonly name = 'InvalidAgentError';
  /** What the function returned, some of which may still be of use. */
  readonly returned: unknown;

  constructor(message: string, returned?: unknown) {
    super(message);
    this.returned = returned;
  }
}

/** Stands in for an agent whose function fails. Only its voice, phrases, `failureTransferTo` and `onEnd` are used. */
export interface FallbackAgent {
  readonly agent: Agent;
  /** Without a voice, the caller hears a tone. */
  readonly hasVoice: boolean;
}

export interface FallbackAgents {
  /** Returns what a call keeps of its agent, in case the function fails after a move. The result may hold credentials. */
  save(agent: Agent): Json | undefined;
  /** `error` is the function's latest failure, if it has failed yet. */
  find(name: string, call: CallInfo, known: { saved: Json | undefined; error: unknown }): FallbackAgent | undefined;
}
