const GAP_MS = 2;

const waiting = new Set<() => void>();
let gap: NodeJS.Timeout | undefined;

function openNext(): void {
  const [open] = waiting;
  gap = open && setTimeout(openNext, GAP_MS);
  if (open) openNow(open);
}

/**
 * Opens one connection for each turn of the loop. Connecting is most of what starting a call costs, and a worker that
 * adopts a crowd must first get to the callers who are waiting for it.
 */
export function openInTurn(open: () => void): void {
  waiting.add(open);
  if (!gap) openNext();
}

/** Does nothing if it has had its turn. */
export function openNow(open: () => void): void {
  if (waiting.delete(open)) open();
}

export function neverOpen(open: () => void): void {
  waiting.delete(open);
}
