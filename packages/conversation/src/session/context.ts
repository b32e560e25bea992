import type {
  Call,
  CallEventBody,
  Clock,
  Consultation,
  ConsultationResult,
  Ending,
  JsonObject,
  Message,
  ToolCall,
  Usage,
} from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { CallHooks } from '../hooks/call-hooks.ts';
import type { ToolRecord } from './history.ts';

export interface FixedLine {
  readonly text: string;
  /** True unless given. */
  readonly interruptible?: boolean;
  /** The text is the same for every caller, so calls may share its audio. False unless given. */
  readonly cacheable?: boolean;
}

/** A request for digits, as far as the caller has come with it. */
export interface KeyEntry {
  /** More keys are awaited. */
  open: boolean;
  lastKeyAt?: number;
}

/**
 * One reply, as its author sees it. It may be a guess, begun on an interim transcript. What a guess writes, says or
 * ends is held back until the turn is confirmed; anything else with an effect must first await `confirmed()`.
 * Once `signal` has aborted, every method does nothing.
 */
export interface Reply {
  /** The caller's words. Empty when the reply takes up an earlier question after a move. */
  readonly question: string;
  /** Aborts when the caller interrupts, the guess is discarded or the call ends. */
  readonly signal: AbortSignal;
  /** Names what answered, in the turn's event. */
  route: string;
  /** The latest request for digits. Words that go with its keys do not interrupt the reply. */
  keyEntry: KeyEntry | undefined;
  /** Resolves true once the turn is over and the caller is not speaking; false if the reply is dropped first. */
  confirmed(): Promise<boolean>;
  /** The history, the question and what this reply has written so far. No system prompt. */
  messages(): Message[];
  /** Streams an LLM's text. */
  write(text: string): void;
  /** Takes back what the current LLM request has written, as far as it has not been heard. */
  retract(): void;
  say(line: FixedLine): void;
  /** Puts the calls in the history after what was written. Set each record's `result`, even after an abort. */
  recordToolCalls(calls: readonly ToolCall[]): ToolRecord[];
  /** Moves the reply's deadline to at least `ms` from now, plus the usual limit. */
  allow(ms: number): void;
  /** The caller expects silence, as on hold, so no filler plays until the returned function is called. */
  expectSilence(): () => void;
  /** Resolves true once all that was written has been heard; false if the reply is dropped first. */
  played(): Promise<boolean>;
  /** Presses keys once all that was written has been heard. */
  sendDigits(digits: string): Promise<boolean>;
  /** Hangs up or transfers once the reply has played. From here on the caller cannot interrupt. */
  end(ending: Ending): void;
}

/** A `ProviderError` ends the call with an apology; any other rejection asks the caller to try again. */
export type ReplyGenerator = (reply: Reply) => Promise<void>;

/** What the call offers to its thinker. */
export interface CallContext {
  /** The agent that has the call now. */
  readonly agent: Agent;
  readonly call: Call;
  readonly clock: Clock;
  readonly canTransfer: boolean;
  /** What `Thinker.memory` gave before the call moved here. */
  readonly memory: JsonObject | undefined;
  readonly hooks: CallHooks;
  /** With all that the agent means to say, heard or not. */
  history(): Message[];
  report(event: CallEventBody): void;
  use(usage: Usage): void;
  /** Resolves false if the call has another owner now, or is over. */
  checkpoint(): Promise<boolean>;
  /** Gives the call, with its history and state, to another agent. Rejects if its function or `admit` throws. */
  switchAgent(name: string, admit: (agent: Agent) => void): Promise<void>;
  /** The caller is not heard until this resolves. */
  consult(request: Consultation, signal: AbortSignal): Promise<ConsultationResult>;
  /** Takes a turn that was not spoken, such as keys. It interrupts as speech would; `question` enters the history. */
  respond(question: string, answer: ReplyGenerator): void;
}
