export interface SipClock {
  /** Monotonic milliseconds. */
  now(): number;
  /** Returns a function that cancels the timer. */
  after(ms: number, action: () => void): () => void;
}

/**
 * These timers do not keep the process alive, because a transaction lingers for half a minute after its work is
 * done.
 */
export const systemSipClock: SipClock = {
  now: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};
