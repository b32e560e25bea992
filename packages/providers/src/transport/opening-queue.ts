const GAP_MS = 2;

/** A connection that is open, or waits for its turn. */
export interface Opening {
  /** Does nothing if it has had its turn. */
  hurry(): void;
  cancel(): void;
}

const waiting = new Set<Opening>();
let gap: NodeJS.Timeout | undefined;

function openNext(): void {
  const [next] = waiting;
  gap = next && setTimeout(openNext, GAP_MS);
  next?.hurry();
}

/**
 * Opens one connection for each turn of the loop. Connecting is most of what starting a call costs, and a worker that
 * adopts a crowd must first get to the callers who are waiting for it. `open` returns the way to cut it.
 */
export function openInTurn(open: () => (() => void) | undefined): Opening {
  let cut: (() => void) | undefined;
  const opening: Opening = {
    hurry() {
      if (waiting.delete(opening)) cut = open();
    },
    cancel() {
      waiting.delete(opening);
      cut?.();
    },
  };
  waiting.add(opening);
  if (!gap) openNext();
  return opening;
}
