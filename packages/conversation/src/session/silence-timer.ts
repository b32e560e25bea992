import type { Agent } from '../contracts/agent.ts';

/** Times the caller's silence. Sounds without words do not break it. */
export class SilenceTimer {
  #limitFrom = 0;
  #promptFrom = 0;
  #prompting = false;

  /** Call this when the caller has spoken or pressed a key. */
  restart(now: number): void {
    this.#limitFrom = this.#promptFrom = now;
    this.#prompting = false;
  }

  promptStarted(): void {
    this.#prompting = true;
  }

  /** A reply restarts both timers, except that the prompt "are you still there?" does not put off the limit. */
  agentFinished(now: number): void {
    if (!this.#prompting) this.#limitFrom = now;
    this.#promptFrom = now;
    this.#prompting = false;
  }

  due({ limits }: Agent, now: number): 'prompt' | 'limit' | undefined {
    if (now - this.#limitFrom >= limits.silenceMs) return 'limit';
    return now - this.#promptFrom >= limits.idlePromptMs ? 'prompt' : undefined;
  }
}
