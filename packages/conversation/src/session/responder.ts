import type { Activity, Ending, JsonObject, PendingOutput } from '@trunkline/core';
import type { FixedLine } from '../playout/segment.ts';
import type { Reply } from '../reply/reply.ts';
import type { SilenceTimer } from './silence-timer.ts';

/** Turns what the caller says into replies: through STT, an LLM and TTS, or through a speech-to-speech model. */
export interface Responder {
  /** Nobody is speaking and no work is under way, so a move would lose nothing. */
  readonly quiet: boolean;
  /** Default: `urgent`. */
  readonly activity?: Activity;
  /** Everything that the caller has said so far has been transcribed. */
  readonly transcribed: boolean;
  /** The caller's audio must be replaced with silence for now. */
  readonly mutesInput: boolean;
  /** The caller's words in a turn that is not over. */
  readonly callerWords?: string;
  /** The caller's next words verify who they are, so they are secret. */
  readonly asksForSecret?: boolean;

  /** Greets a new caller, or goes on with the output that was pending before a move. */
  start(pending: PendingOutput): void;
  /** Does the work that the clock drives. `step` follows each tick. */
  tick(now: number): void;
  /** Decides what happens next. The session calls this after every event. */
  step(now: number): void;
  pressed(digit: string): void;
  /** Answers a turn that the caller typed. */
  typed?(text: string): void;
  /** Begins an operator's line, which the caller cannot interrupt. Call this only while there is no reply. */
  say(text: string, now: number): void;
  /** Gives an instruction to a model that is not sent `operatorPrompt` with each turn. */
  instruct?(text: string): void;
  /** An operator has taken the call over. The responder falls silent, and answers nothing until `resume`. */
  standBy(now: number): void;
  /** An operator who has the call has said a line. */
  operatorSpoke?(): void;
  /** The takeover is over. `question` is what the caller said last, if that still needs an answer. */
  resume(question: string | undefined, now: number): void;
  /** Asks a silent caller whether they are still there. */
  promptCaller(line: FixedLine, now: number): void;
  /** Has a model tell the results at the end of the history. `route` is the one whose model called for them. */
  tellResults(route: string | undefined, now: number): void;
  /** Breaks off the reply, says the line, and then ends the call. */
  endCall(ending: Ending, line: FixedLine, now: number): void;
  /** Every TTS provider has failed. */
  ttsFailed(): void;
  /** A hand-off has changed `context.agent`. */
  agentChanged?(): void;

  /** When the caller began to wait for a reply that has not started; undefined if they wait for nothing. */
  waitingSince(now: number): number | undefined;
  /** What another worker would have to say or answer. With `moving`, the untranscribed audio goes along too. */
  pendingOutput(moving: boolean): PendingOutput;
  /** What the responder adds to the `memory` of a snapshot. */
  memory?(): JsonObject;
  /** Adds the time for which its provider has listened to the call's usage. */
  meterUsage(): void;

  /** Silences the line before a move, so that the record of what was heard stays true. */
  suspend(now: number): void;
  /** Frees everything. Without an ending, the call goes on in another worker. */
  close(ending: Ending | undefined, now: number): void;
}

/** The part of `CallSession` that its responder uses. */
export interface ResponderSession {
  /** The one reply that is being generated or played. */
  readonly reply: Reply | undefined;
  readonly silence: SilenceTimer;
  /** The call ends once the current reply has played. */
  readonly ending: boolean;
  /** A filler has already asked the caller to wait for what they wait for now. */
  readonly fillerPlayed: boolean;
  /** An operator speaks in the agent's place. */
  readonly takenOver: boolean;

  /** Runs the responder's `step`, fills dead air, and saves a checkpoint if anything has changed. */
  step(now?: number): void;
  /** Has the next `step` save a checkpoint. */
  markChanged(): void;
  beginReply(reply: Reply): void;
  /** Silences what is left of the current reply, and records what the caller heard of it. */
  finishReply(now: number): void;
  /** Tells a background tool's result, prompts a silent caller or says goodbye, if one is due. Call this only while nobody has anything to say. */
  checkSilence(now: number): void;
  /** Synthesises the apology, and the filler if asked, while TTS still works. */
  cachePhrases(options: { filler: boolean }): void;
  /** Apologises for a provider's outage, and then hangs up or transfers. */
  apologiseAndEnd(now: number): void;
  /** Hangs up or transfers at once. */
  end(ending: Ending): void;
}
