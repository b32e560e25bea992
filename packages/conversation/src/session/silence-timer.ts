import { languagesOf } from '../languages/index.ts';
import { callerIsAway } from '../turns/hold-on.ts';
import type { CallContext } from './context.ts';

/**
 * When a caller whose words may have been lost is asked to repeat, by the audio that has been heard since. Any sooner
 * they may be between two words. Any later, as after an operator's takeover, they would not know what is meant.
 */
const REPEAT_WINDOW_MS = { from: 400, to: 10_000 };
/** A turn that was saved before the lost audio has ended by the time that this much more has been heard. */
const OVERDUE_WITHIN_MS = 1000;

/** Times the caller's silence. Sounds without words do not break it. */
export class SilenceTimer {
  #limitFrom = 0;
  #promptFrom = 0;
  #prompting = false;
  /** The history has been searched for a request to wait, which is done once in a silence. */
  #holdChecked = false;
  /** Some of the caller's audio was lost, and the agent has said nothing since. */
  #missedAudio = false;

  /** Call this when the caller has spoken or pressed a key. */
  restart(now: number): void {
    this.#limitFrom = this.#promptFrom = now;
    this.#prompting = this.#holdChecked = false;
  }

  missedAudio(): void {
    this.#missedAudio = true;
  }

  /** Returns true if the reply answers words from before the lost audio, so that the caller has waited all that time. */
  replyBegan(heardMs: number): boolean {
    const overdue = this.#missedAudio && heardMs < OVERDUE_WITHIN_MS;
    this.#missedAudio = false;
    return overdue;
  }

  promptStarted(): void {
    this.#prompting = true;
  }

  /** A reply restarts both timers, except that the prompt "are you still there?" does not put off the limit. */
  agentFinished(now: number): void {
    if (this.#prompting) this.#promptFrom = now;
    else this.restart(now);
    this.#prompting = false;
  }

  due({ agent, history, input }: CallContext, now: number): 'repeat' | 'prompt' | 'limit' | undefined {
    if (this.#missedAudio && !input.voice.speaking && input.voice.positionMs >= REPEAT_WINDOW_MS.from) {
      this.#missedAudio = false;
      if (input.voice.positionMs < REPEAT_WINDOW_MS.to) return 'repeat';
    }
    const { silenceMs, idlePromptMs, holdOnMs } = agent.limits;
    const due =
      now - this.#limitFrom >= silenceMs ? 'limit' : now - this.#promptFrom >= idlePromptMs ? 'prompt' : undefined;
    if (!due || this.#holdChecked) return due;
    this.#holdChecked = true;
    if (!callerIsAway(history.messages('heard'), languagesOf(agent))) return due;
    this.#limitFrom += holdOnMs;
    this.#promptFrom += holdOnMs;
    return undefined;
  }
}
