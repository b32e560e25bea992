import type { JsonObject } from '@trunkline/core';
import type { CallContext } from '../session/context.ts';
import { BeepDetector } from './beep-detector.ts';
import { BEEP_WITHIN_MS, SILENCE_AFTER_BEEP_MS, TONE_TAIL_MS } from './voicemail-detector.ts';

/**
 * A recording does not wait for the agent and then answer it, so this many answers show a person. A long first
 * utterance may be a call screener's, which answers too before it passes the call to a mailbox.
 */
const ANSWERS_OF_A_PERSON = { afterShortGreeting: 1, afterLongGreeting: 3 };
/** Speech after a shorter pause goes on from the speech before it, whatever the agent said meanwhile. */
const MIN_LISTENING_MS = 1500;

/** Corrects the verdict "person" when a mailbox, which paused or stood behind a call screener, beeps after all. */
export class LateBeepWatcher {
  readonly #context: CallContext;
  readonly #beeps: BeepDetector;
  #answersLeft: number;
  /** When the other party's speech last ended. A tone does not count as speech. */
  #spokeAt: number;
  /** The sound that is going on, or has just ended, and is not yet known to be speech. */
  #sound: { at: number; isAnswer: boolean } | undefined;
  #beepedAt: number | undefined;

  private constructor(context: CallContext, answersLeft: number) {
    this.#context = context;
    this.#answersLeft = answersLeft;
    this.#beeps = new BeepDetector(context.host.line.input);
    this.#spokeAt = context.clock.now();
  }

  static start(context: CallContext, longGreeting: boolean): LateBeepWatcher {
    return new LateBeepWatcher(context, ANSWERS_OF_A_PERSON[longGreeting ? 'afterLongGreeting' : 'afterShortGreeting']);
  }

  static resume(context: CallContext): LateBeepWatcher | undefined {
    const answersLeft = context.memory?.answersUntilPerson;
    return typeof answersLeft === 'number' ? new LateBeepWatcher(context, answersLeft) : undefined;
  }

  hear(audio: Uint8Array): void {
    const beepMs = this.#beeps.hear(audio);
    if (beepMs === 0) return;
    const now = this.#context.clock.now();
    const toneFrom = now - beepMs - TONE_TAIL_MS;
    const followsSpeech = toneFrom - this.#spokeAt <= BEEP_WITHIN_MS || (this.#sound?.at ?? now) < toneFrom;
    this.#sound = undefined;
    if (followsSpeech) this.#beepedAt = now;
  }

  /** Returns undefined while the other party may still be either. */
  verdict(now: number): 'person' | 'voicemail' | undefined {
    const { input, playout } = this.#context;
    const { speaking, endedAt } = input.voice;
    if (this.#beepedAt !== undefined) {
      if (input.spoken.to <= this.#beepedAt + TONE_TAIL_MS)
        return now - input.vadLagMs - this.#beepedAt >= SILENCE_AFTER_BEEP_MS.announced ? 'voicemail' : undefined;
      this.#beepedAt = undefined;
    }
    if (speaking) {
      const { silentFrom } = playout;
      const isAnswer = now - this.#spokeAt >= MIN_LISTENING_MS && silentFrom > this.#spokeAt && silentFrom <= now;
      this.#sound ??= { at: now, isAnswer };
    } else if (this.#sound && now - endedAt > TONE_TAIL_MS) {
      if (this.#sound.isAnswer) this.#answersLeft--;
      this.#spokeAt = endedAt;
      this.#sound = undefined;
    }
    return this.#answersLeft > 0 ? undefined : 'person';
  }

  memory(): JsonObject {
    return { answersUntilPerson: this.#answersLeft };
  }
}
