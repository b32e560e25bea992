import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 50;

/** Resolves once `done` returns true, or when the time is up. */
export async function until(done: () => boolean, timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (!done() && performance.now() < deadline) await sleep(POLL_MS);
}
