import type { ConversationSettings } from '../settings.ts';
import type { Call, JsonObject } from './call.ts';
import type { LlmProvider, SttProvider, ToolDescription, TtsProvider, TurnModel } from './providers.ts';

export interface ToolContext {
  readonly call: Call;
  /** The same for one tool call wherever it runs, so that a service can refuse a repeat. */
  readonly idempotencyKey: string;
  readonly signal: AbortSignal;
}

export interface Tool extends ToolDescription {
  readonly timeoutMs: number;
  /** Validates `input`. The model is shown the result as JSON, or the message of what is thrown. */
  run(input: JsonObject, context: ToolContext): Promise<unknown>;
}

/** An agent with its defaults filled in and its providers built. */
export interface Agent extends Readonly<ConversationSettings> {
  readonly name: string;
  /** No function of the call made it, so its lines hold no caller's data and calls may share their audio. */
  readonly fixed?: boolean;
  readonly stt: SttProvider;
  readonly llm: LlmProvider;
  readonly tts: TtsProvider;
  readonly tools: readonly Tool[];
  /** Asked whether the caller has finished, where the words leave doubt. */
  readonly turnModel?: TurnModel | undefined;
}

/** Runs the user's agent function, if there is one: at the start of a call, and again after each move. */
export type AgentSource = (name: string, call: Call) => Promise<Agent>;
