import type { Node } from '@trunkline/dispatcher';

/** npm passes on a Ctrl-C that the terminal has also sent to us, and the two must count as one. */
const SAME_KEYPRESS_MS = 150;

/** Drains on SIGTERM or SIGINT, and restarts on SIGHUP. Resolves when a second Ctrl-C asks for an immediate stop. */
export function handleSignals(node: Node): Promise<void> {
  process.on('SIGTERM', () => node.drain());
  // The node logs the reason for a refusal.
  process.on('SIGHUP', () => void node.restarts.request().catch(() => {}));
  return new Promise((forceStop) => {
    let firstAt: number | undefined;
    process.on('SIGINT', () => {
      if (firstAt === undefined && node.calls.size > 0)
        node.log.info('Press Ctrl-C again to end the live calls at once');
      firstAt ??= performance.now();
      if (performance.now() - firstAt > SAME_KEYPRESS_MS) forceStop();
      node.drain();
    });
  });
}
