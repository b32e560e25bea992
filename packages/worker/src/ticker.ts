import { TICK_MS } from '@trunkline/protocol';

/** Runs `onTick` on a fixed grid, so that lateness does not add up. Missed ticks are skipped. */
export function startTicker(onTick: (now: number, lateMs: number) => void): () => void {
  let dueAt = performance.now() + TICK_MS;
  let timer = setTimeout(tick, TICK_MS);

  function tick(): void {
    const now = performance.now();
    const lateMs = Math.max(0, now - dueAt);
    dueAt += TICK_MS * (1 + Math.floor(lateMs / TICK_MS));
    timer = setTimeout(tick, Math.ceil(dueAt - now));
    onTick(now, lateMs);
  }

  return () => clearTimeout(timer);
}
