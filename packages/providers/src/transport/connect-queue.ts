const GAP_MS = 2;

/** A connection that is open, or waits for its turn. */
export interface QueuedConnection {
  /** Does nothing if it has had its turn. */
  connectNow(): void;
  cancel(): void;
}

const waiting = new Set<QueuedConnection>();
let gap: NodeJS.Timeout | undefined;

function openNext(): void {
  const [next] = waiting;
  gap = next && setTimeout(openNext, GAP_MS);
  next?.connectNow();
}

/**
 * Opens one connection for each turn of the loop. Connecting is most of what starting a call costs, and a worker that
 * adopts a crowd must first get to the callers who are waiting for it. `open` returns the way to cut it.
 */
export function queueConnection(open: () => (() => void) | undefined): QueuedConnection {
  let abort: (() => void) | undefined;
  const queued: QueuedConnection = {
    connectNow() {
      if (waiting.delete(queued)) abort = open();
    },
    cancel() {
      waiting.delete(queued);
      abort?.();
    },
  };
  waiting.add(queued);
  if (!gap) openNext();
  return queued;
}
