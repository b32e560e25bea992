const GAP_MS = 2;

/** A connection that is waiting in the queue, or has left it. */
export interface QueuedConnection {
  /** Connects ahead of the queue. A connection that has already started is left alone. */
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
 * Opens one connection for each turn of the event loop. Connecting is most of the cost of starting a call, and a worker
 * that takes over many calls must first serve the callers who await a reply. `open` returns a function that aborts.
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
