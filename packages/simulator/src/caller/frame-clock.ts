import { createHistogram } from 'node:perf_hooks';

export const CALLER_FRAME_MS = 20;

type Tick = (nowMs: number) => void;

/**
 * One timer paces every caller in the process. Callers are spread over the 20 milliseconds of a frame, so that their
 * frames reach a server in a steady stream, as those of independent calls do, and not in one batch.
 */
class FrameClock {
  /** How late each millisecond's callers were served, in microseconds. */
  readonly lateness = createHistogram();
  readonly #phases = Array.from({ length: CALLER_FRAME_MS }, () => new Set<Tick>());
  #timer: NodeJS.Timeout | undefined;
  #dueMs = 0;
  /** When the timer last ran, and the time before. The event loop has read its sockets since the earlier one. */
  #ranAtMs = 0;
  #ranBeforeMs = 0;

  /** Calls `tick` every 20 ms until the returned function is called. */
  join(tick: Tick): () => void {
    const fewest = Math.min(...this.#phases.map((phase) => phase.size));
    const emptiest = this.#phases.filter((phase) => phase.size === fewest);
    const phase = emptiest[Math.floor(Math.random() * emptiest.length)] as Set<Tick>;
    phase.add(tick);
    if (!this.#timer) {
      this.#dueMs = this.#ranAtMs = this.#ranBeforeMs = Math.ceil(performance.now());
      this.#timer = setInterval(() => this.#catchUp(), 1);
    }
    return () => {
      phase.delete(tick);
      if (this.#phases.some(({ size }) => size > 0)) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    };
  }

  /** How long a packet that is read now may have waited for this process, if that is more than a frame. */
  stalledMs(nowMs: number): number {
    const unreadMs = this.#timer ? nowMs - this.#ranBeforeMs : 0;
    return unreadMs > CALLER_FRAME_MS ? unreadMs : 0;
  }

  #catchUp(): void {
    this.#ranBeforeMs = this.#ranAtMs;
    this.#ranAtMs = performance.now();
    for (; this.#dueMs <= this.#ranAtMs; this.#dueMs++) {
      const phase = this.#phases[this.#dueMs % CALLER_FRAME_MS];
      if (!phase?.size) continue;
      const nowMs = performance.now();
      this.lateness.record(1 + Math.round((nowMs - this.#dueMs) * 1000));
      for (const tick of phase) tick(nowMs);
    }
  }
}

export const frameClock = new FrameClock();
