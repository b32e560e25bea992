import { describeEnding } from '../caller/caller.ts';
import type { CallerEnding } from '../caller/line.ts';
import { type Percentiles, percentiles } from './percentiles.ts';

/** Calls, `unanswered` and `cutShort` count over the whole run; the rest over the turns that were measured. */
export interface Outcomes {
  readonly connected: number;
  /** The calls that were rejected or transferred before any stream opened. */
  readonly refused: number;
  /** The calls that never connected because of an error. */
  readonly failed: number;
  /** The calls that connected and were then ended by the far end. */
  readonly dropped: number;
  /** How the refused, failed and dropped calls ended. */
  readonly endings: Readonly<Record<string, number>>;
  readonly replies: number;
  readonly unanswered: number;
  /** Replies that were shorter than the script expects. */
  readonly cutShort: number;
  /** Replies that ran dry for over 40 ms. */
  readonly gappedReplies: number;
  readonly responseMs: Percentiles | undefined;
  /** The response less the providers' own delays, if the script knows those. */
  readonly addedMs?: Percentiles | undefined;
  /** From the caller's first word over a reply to the reply's last sound. */
  readonly bargeInMs: Percentiles | undefined;
  /** From dialling to the open stream, the greeting's first sound, and the refusal. */
  readonly connectMs: Percentiles | undefined;
  readonly greetingMs: Percentiles | undefined;
  readonly refusalMs: Percentiles | undefined;
}

/** The counts and timings that all the callers of one run add to. */
export class LoadStats {
  /** A turn is measured if its question ends between these times. */
  fromMs = Number.POSITIVE_INFINITY;
  untilMs = Number.POSITIVE_INFINITY;
  /** Measured turns that are not yet over. */
  openTurns = 0;
  live = 0;
  replies = 0;
  unanswered = 0;
  cutShort = 0;
  gappedReplies = 0;
  readonly responseMs: number[] = [];
  readonly addedMs: number[] = [];
  readonly bargeInMs: number[] = [];
  readonly connectMs: number[] = [];
  readonly greetingMs: number[] = [];
  readonly #refusalMs: number[] = [];
  readonly #endings: Record<string, number> = {};
  #failed = 0;
  #dropped = 0;

  /** Makes ready to measure again. Calls and losses go on counting. */
  forgetTurns(): void {
    this.fromMs = this.untilMs = Number.POSITIVE_INFINITY;
    this.replies = this.gappedReplies = 0;
    for (const times of [this.responseMs, this.addedMs, this.bargeInMs]) times.length = 0;
  }

  measures(atMs: number): boolean {
    return atMs >= this.fromMs && atMs < this.untilMs;
  }

  notConnected(ending: CallerEnding, afterMs: number): void {
    if (!this.#countLoss(ending)) return;
    if (ending.reason === 'failed') this.#failed++;
    else this.#refusalMs.push(afterMs);
  }

  ended(ending: CallerEnding): void {
    if (this.#countLoss(ending)) this.#dropped++;
  }

  get outcomes(): Outcomes {
    return {
      connected: this.connectMs.length,
      refused: this.#refusalMs.length,
      failed: this.#failed,
      dropped: this.#dropped,
      endings: { ...this.#endings },
      replies: this.replies,
      unanswered: this.unanswered,
      cutShort: this.cutShort,
      gappedReplies: this.gappedReplies,
      responseMs: percentiles(this.responseMs),
      addedMs: percentiles(this.addedMs),
      bargeInMs: percentiles(this.bargeInMs),
      connectMs: percentiles(this.connectMs),
      greetingMs: percentiles(this.greetingMs),
      refusalMs: percentiles(this.#refusalMs),
    };
  }

  #countLoss(ending: CallerEnding): boolean {
    if (ending.reason === 'caller_hung_up') return false;
    const how = describeEnding(ending);
    this.#endings[how] = (this.#endings[how] ?? 0) + 1;
    return true;
  }
}
