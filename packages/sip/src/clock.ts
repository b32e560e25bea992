import type { Clock } from '@trunkline/core';

/** These timers do not keep the process alive, because a finished transaction lingers for half a minute. */
export const systemSipClock: Clock = {
  now: () => performance.now(),
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
};
