import type { ProviderError } from '@trunkline/conversation';

const WINDOW_MS = 30_000;
const MAX_SAMPLE = 20;
const MIN_SAMPLE = 5;
const MAX_FAILURE_RATE = 0.5;
const TRIAL_EVERY_MS = 5000;

/**
 * `doubted`: its last attempt failed, so the next provider is started beside it.
 * `down`: it fails too often, and gets only an occasional trial, again with the next provider beside it.
 */
export type Health = 'healthy' | 'doubted' | 'down';

/** One provider's record over all the calls of a worker. */
export class Breaker {
  health: Health = 'healthy';
  readonly #onChange: (health: Health, reason?: string) => void;
  #outcomes: { readonly at: number; readonly failed: boolean }[] = [];
  #trialAt = 0;

  constructor(onChange: (health: Health, reason?: string) => void) {
    this.#onChange = onChange;
  }

  /** Whether it may be tried ahead of a healthy provider. */
  get admits(): boolean {
    return this.health !== 'down' || performance.now() >= this.#trialAt;
  }

  tried(): void {
    if (this.health === 'down') this.#trialAt = performance.now() + TRIAL_EVERY_MS;
  }

  succeeded(): void {
    if (this.health === 'down') this.#outcomes = [];
    this.#record(false);
    this.#become('healthy');
  }

  failed({ message, retryAfterMs = 0 }: ProviderError): void {
    this.#record(true);
    const failures = this.#outcomes.filter(({ failed }) => failed).length;
    const tooOften = this.#outcomes.length >= MIN_SAMPLE && failures >= this.#outcomes.length * MAX_FAILURE_RATE;
    this.#trialAt = performance.now() + Math.min(Math.max(retryAfterMs, TRIAL_EVERY_MS), 60_000);
    this.#become(tooOften || this.health === 'down' ? 'down' : 'doubted', message);
  }

  #record(failed: boolean): void {
    const at = performance.now();
    this.#outcomes = this.#outcomes.filter((outcome) => outcome.at > at - WINDOW_MS).slice(1 - MAX_SAMPLE);
    this.#outcomes.push({ at, failed });
  }

  #become(health: Health, reason?: string): void {
    if (health === this.health) return;
    this.health = health;
    this.#onChange(health, reason);
  }
}
