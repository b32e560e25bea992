import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` gives something truthy without throwing, and returns that. */
export async function until<Value>(
  check: () => Value | Promise<Value>,
  timeoutMs = 20_000,
): Promise<NonNullable<Value>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(20);
  }
  throw new Error(`Still false after ${timeoutMs} ms: ${check}`, { cause });
}
