import { type ChildProcess, type ForkOptions, fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setPriority } from 'node:os';
import { join } from 'node:path';

/** Beside a worker that wants a whole core, this still gets a tenth of it. */
const BACKGROUND_NICENESS = 10;

export const SUPERVISOR_HEARTBEAT_MS = 1000;
export const HEARTBEAT_MESSAGE = 'pulse';

/** Returns the path of a built file. All bundles lie in one folder, wherever Trunkline is installed. */
export function distPath(name: string): string {
  return join(import.meta.dirname, name);
}

/**
 * Starts an entry, which reads `setup` with `receiveSetup`. It gets a process group of its own, so
 * that Ctrl-C reaches the dispatcher alone, and no pipe that would break if the dispatcher died.
 */
export function forkEntry(entry: string, setup: object, options: ForkOptions = {}): ChildProcess {
  const child = fork(distPath(`${entry}.js`), {
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    ...options,
  });
  // A fork that found no free descriptor has no channel, and says so with an `error` event.
  if (child.connected) child.send(setup, () => {});
  return child;
}

/** Makes a detached child give way to calls, for the rest of its life. */
export function lowerPriority({ pid }: ChildProcess): void {
  if (!pid) return;
  try {
    setPriority(pid, BACKGROUND_NICENESS);
    // Outside a container or a service, Linux shares the CPU between sessions, whatever their processes' priorities.
    writeFileSync(`/proc/${pid}/autogroup`, String(BACKGROUND_NICENESS));
  } catch {
    // The child has exited, or this system does not schedule by session.
  }
}

export async function receiveSetup<Setup>(): Promise<Setup> {
  // A service manager may signal every process of the service; only the dispatcher acts on these.
  for (const signal of ['SIGINT', 'SIGHUP'] as const) process.on(signal, () => {});
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const [setup] = await once(process, 'message');
  return setup;
}

/** Starts sending heartbeats, so that the supervisor replaces this process if its event loop stays blocked. */
export function startHeartbeat(): void {
  const heartbeat = () => void sendToParent(HEARTBEAT_MESSAGE);
  heartbeat();
  setInterval(heartbeat, SUPERVISOR_HEARTBEAT_MS).unref();
}

export function sendToParent(message: object | string): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}
