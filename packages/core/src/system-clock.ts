import type { Clock } from './session.ts';

/** Real time, for work that outlives a call and its host. */
export const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms);
    return () => clearTimeout(timer);
  },
};
