/** A healthy service reports on audio well within this time of being sent it. */
export const MAX_LAG_MS = 1200;
const PATIENCE_MS = 2000;
/** What a service that is working through replayed audio gains in that time. */
const MIN_GAIN_MS = 400;

/** Notices a stream that has fallen behind the call and stays there, as one does whose service lost some audio. */
export class LagWatch {
  #since: { readonly sentMs: number; readonly lagMs: number } | undefined;

  /** Takes how far the audio has been sent, and how far a result reaches. */
  stuck(sentMs: number, reachedMs: number): boolean {
    const lagMs = sentMs - reachedMs;
    if (lagMs <= MAX_LAG_MS) this.#since = undefined;
    else if (!this.#since || lagMs <= this.#since.lagMs - MIN_GAIN_MS) this.#since = { sentMs, lagMs };
    return this.#since !== undefined && sentMs - this.#since.sentMs >= PATIENCE_MS;
  }
}
