import type { Clock } from './session.ts';

/** Rejects with `late()` if the work has not settled in time, and aborts the work's signal with the same error. */
export function withDeadline<Result>(
  clock: Clock,
  ms: number,
  late: () => Error,
  work: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => {
      const error = late();
      reject(error);
      controller.abort(error);
    });
    (async () => work(controller.signal))().finally(cancel).then(resolve, reject);
  });
}
