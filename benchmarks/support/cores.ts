import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { constants, cpus, setPriority } from 'node:os';
import { setFlagsFromString } from 'node:v8';

function allowedCores(): number[] {
  const list = /^Cpus_allowed_list:\s*(.+)$/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '';
  return list.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

const [serverCore, harnessCore] = allowedCores();

/** Put before a command line to run it, and all that it starts, on the server's core. */
export const ON_SERVER_CORE = ['taskset', '-c', String(serverCore)] as const;

function pin(pid: number, core: number | undefined): void {
  if (harnessCore === undefined) throw new Error('This benchmark needs two cores: one for the server, one for itself.');
  execFileSync('taskset', ['--all-tasks', '-pc', String(core), String(pid)]);
}

/** Moves this process, and whatever it starts from now on, off the server's core. */
export function pinHarness(): void {
  pin(process.pid, harnessCore);
  // On one core, the collector's pauses and V8's other threads would make callers' frames late.
  setFlagsFromString('--no-parallel-scavenge --heap-growing-percent=400');
  for (const thread of readdirSync('/proc/self/task').map(Number))
    if (thread !== process.pid) setPriority(thread, constants.priority.PRIORITY_LOW);
}

export function pinToServerCore(pid: number): void {
  pin(pid, serverCore);
}

export function describeHardware(): string {
  return `one core of ${cpus()[0]?.model.trim()}, Node ${process.versions.node}`;
}
