import type { Agent } from '../contracts/agent.ts';

/** Times the caller's silence. Sounds without words do not break it. */
export class SilenceWatch {
  #silentFrom: number;
  #promptedAt: number;
  #prompting = false;

  constructor(now: number) {
    this.#silentFrom = this.#promptedAt = now;
  }

  callerActed(now: number): void {
    this.#silentFrom = this.#promptedAt = now;
    this.#prompting = false;
  }

  /** The agent's own prompt does not put off the limit. */
  agentFinished(now: number): void {
    if (!this.#prompting) this.#silentFrom = now;
    this.#promptedAt = now;
    this.#prompting = false;
  }

  due({ limits }: Agent, now: number): 'prompt' | 'limit' | undefined {
    if (now - this.#silentFrom >= limits.silenceMs) return 'limit';
    this.#prompting = now - this.#promptedAt >= limits.idlePromptMs;
    return this.#prompting ? 'prompt' : undefined;
  }
}
