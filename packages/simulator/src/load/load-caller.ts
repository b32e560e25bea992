import { type Caller, type HeardReply, ifHeard } from '../caller/caller.ts';
import type { CallerAudio } from '../caller/caller-audio.ts';
import type { LoadStats } from './load-stats.ts';

/** How the callers of a load test behave. */
export interface CallerScript {
  /** Each turn says one of these, chosen at random. */
  readonly speech: readonly CallerAudio[];
  /** The share of replies that the caller interrupts. */
  readonly bargeInShare: number;
  /** A shorter reply, such as an apology, does not pass for an answer. */
  readonly minReplyMs: number;
  readonly replyTimeoutMs: number;
  /** Each call's first turns are not timed, though they must be answered. Default: none. */
  readonly warmUpTurns?: number;
  /** Gives each caller a number. Default: all have the dialer's. */
  readonly nextNumber?: () => string;
  /**
   * For providers whose delays vary: how long they needed for the turn that ended at `askedMs`, if that is known. What
   * the server added is then measured for each turn.
   */
  readonly providersMs?: (caller: Caller, askedMs: number) => number | undefined;
}

export const GREETING_WAIT_MS = 1000;
/** The caller speaks again after this much quiet. */
export const PAUSE_MS = 500;
/** A reply that runs dry for longer has a gap. */
export const GAP_MS = 40;
const BARGE_IN_AFTER_MS = 1000;

/** One caller of a load test: asks, listens, and asks again until the call ends. */
export class LoadCaller {
  readonly #caller: Caller;
  readonly #script: CallerScript;
  readonly #stats: LoadStats;
  /** The checks on the last turn that can be made only after the next question has been said. */
  #afterQuestion: ((startMs: number) => void) | undefined;

  constructor(caller: Caller, script: CallerScript, stats: LoadStats) {
    this.#caller = caller;
    this.#script = script;
    this.#stats = stats;
  }

  async run(): Promise<void> {
    const caller = this.#caller;
    const stats = this.#stats;
    await caller.answered;
    const answeredAfterMs = performance.now() - caller.dialledMs;
    if (caller.ending) return stats.notConnected(caller.ending, answeredAfterMs);

    stats.connectMs.push(answeredAfterMs);
    stats.live++;
    const greeting = await ifHeard(caller.waitForReply({ timeoutMs: GREETING_WAIT_MS, quietMs: PAUSE_MS }));
    if (greeting) stats.greetingMs.push(greeting.responseMs);
    for (let turn = 0; !caller.ending; turn++) await this.#takeTurn(turn);
    stats.live--;
    stats.ended(caller.ending);
  }

  async #takeTurn(turn: number): Promise<void> {
    const { speech, warmUpTurns = 0 } = this.#script;
    const { startMs, endMs } = await this.#caller.say(speech[Math.floor(Math.random() * speech.length)] as CallerAudio);
    if (this.#caller.ending) return;
    this.#afterQuestion?.(startMs);
    this.#afterQuestion = undefined;

    const measured = turn >= warmUpTurns && this.#stats.measures(endMs);
    if (measured) this.#stats.openTurns++;
    const fault = await this.#listen(endMs, measured);
    if (fault && !this.#caller.ending && !this.#caller.hungUp) this.#stats[fault]++;
    if (measured) this.#stats.openTurns--;
  }

  async #listen(askedMs: number, measured: boolean): Promise<'unanswered' | 'cutShort' | undefined> {
    const caller = this.#caller;
    const stats = this.#stats;
    const speech = await ifHeard(caller.waitForSound({ timeoutMs: this.#script.replyTimeoutMs }));
    if (!speech) return 'unanswered';
    if (measured) {
      const responseMs = speech.startMs - askedMs;
      const providersMs = this.#script.providersMs?.(caller, askedMs);
      stats.responseMs.push(responseMs);
      if (providersMs !== undefined) stats.addedMs.push(responseMs - providersMs);
    }

    if (Math.random() < this.#script.bargeInShare) {
      await ifHeard(caller.until((nowMs) => nowMs >= speech.startMs + BARGE_IN_AFTER_MS));
      if (speech.endMs > performance.now()) {
        if (!measured) return undefined;
        this.#countReply(speech.longestGapMs);
        this.#afterQuestion = (startMs) => stats.bargeInMs.push(Math.max(0, speech.endMs - startMs));
        return undefined;
      }
    }
    const reply = await ifHeard(caller.waitForReply({ quietMs: PAUSE_MS }));
    if (reply && measured) this.#judge(reply);
    return reply && reply.durationMs >= this.#script.minReplyMs ? undefined : 'cutShort';
  }

  #judge(reply: HeardReply): void {
    // The pause between a filler and its answer is not a gap in the audio.
    this.#countReply(reply.late ? 0 : reply.longestGapMs);
    if (reply.longestGapMs > GAP_MS) return;
    // Sound during the next question means that what the caller took for the reply's end was a long gap.
    this.#afterQuestion = () => {
      if (this.#caller.soundUntilMs > reply.endMs) this.#stats.gappedReplies++;
    };
  }

  #countReply(longestGapMs: number): void {
    this.#stats.replies++;
    if (longestGapMs > GAP_MS) this.#stats.gappedReplies++;
  }
}
