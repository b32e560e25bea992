import type { Call, CallEventBody, Ending, Message, TurnTimings } from '@trunkline/core';

type EventOf<Type> = Extract<CallEventBody, { type: Type }>;

export interface FinishedTurn {
  readonly question: string;
  /** What the caller heard of the reply. */
  readonly answer: string;
  readonly interrupted: boolean;
  readonly route: string;
  readonly timings: TurnTimings;
}

/** The user's code around a call. What a hook throws or rejects with becomes an error event, and the call goes on. */
export interface Hooks {
  /** Runs once in a call, while the greeting plays. The first answer waits up to 5 s for this hook. */
  onStart?(call: Call): unknown;
  onTurn?(turn: FinishedTurn, call: Call): unknown;
  /** The LLM is late with its first word (`stall`), or the line ran dry in mid-reply (`underrun`). */
  onStall?(event: EventOf<'stall' | 'underrun'>, call: Call): unknown;
  onFailover?(event: EventOf<'failover'>, call: Call): unknown;
  onError?(event: EventOf<'error'>, call: Call): unknown;
  /** A worker that is told to exit waits up to 10 s for this hook. */
  onEnd?(end: Ending & { readonly history: readonly Message[] }, call: Call): unknown;
  /** Changes each transcript, interim ones too, before anything reads it. If it throws, the words are dropped. */
  rewriteTranscript?(text: string, call: Call): string;
  /** Changes each sentence or opening clause of an LLM's before it is spoken. If it throws, that is not spoken. */
  rewriteReply?(sentence: string, call: Call): string;
  /** Changes text on its way to a log, checkpoint or record. If it throws, none of the text is stored. */
  redact?(text: string, call: Call): string;
}
