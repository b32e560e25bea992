import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = { least: 20, perMsOfCheck: 10, most: 100 };

/** Polls until `check` gives something truthy without throwing, and returns that. */
export async function until<Value>(
  check: () => Value | Promise<Value>,
  timeoutMs = 20_000,
): Promise<NonNullable<Value>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    const startedAt = Date.now();
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    // A check that asks a server costs both sides CPU, which the calls under test need.
    await sleep(Math.min(POLL_MS.most, POLL_MS.least + POLL_MS.perMsOfCheck * (Date.now() - startedAt)));
  }
  throw new Error(`Still false after ${timeoutMs} ms: ${check}`, { cause });
}
