import { totalmem } from 'node:os';

/** A call needs about 1 MB, and a restart briefly holds it in two workers. */
const BYTES_PER_CALL = 2e6;
const BYTES_PER_PROCESS = 150e6;
/** The dispatcher, the jobs process and the spare worker. */
const OTHER_PROCESSES = 3;
/** Fewer calls need less memory than the processes themselves, and more would pass the default `maxWorkerMemoryMb`. */
const CALLS = { least: 200, most: 1500 };

/** The machine's memory, or the container's limit if that is lower. */
function usableMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

/** How many calls each worker has the memory for, with old and new workers side by side as in a restart. */
export function callsWithinMemory(workers: number, memoryBytes = usableMemory()): number {
  const forCalls = memoryBytes - (2 * workers + OTHER_PROCESSES) * BYTES_PER_PROCESS;
  return Math.min(CALLS.most, Math.max(CALLS.least, Math.floor(forCalls / BYTES_PER_CALL / workers)));
}
