import { execFileSync } from 'node:child_process';

/** A worker holds a call's own socket, one for RTCP, one for each of its three stages, and its recording. */
const WORKER_FILES_PER_CALL = 6;
/** The dispatcher holds every worker's calls, and for each perhaps the connection that brought its webhook. */
const DISPATCHER_FILES_PER_CALL = 2;
/** Each process needs these for its event loop, threads, pipes, listeners and Redis. */
const FILES_PER_PROCESS = 64;

/** Where the node sets its own cap, the limit on open files should allow for this one. */
export const LIKELY_CALLS_PER_WORKER = 1000;

let limit: number | undefined;

/** How many files and sockets each process may open. */
export function openFileLimit(): number {
  // Node raises its own limit to the hard one, and a child inherits that.
  limit ??= Number(execFileSync('sh', ['-c', 'ulimit -n'], { encoding: 'utf8' })) || Number.POSITIVE_INFINITY;
  return limit;
}

function filesPerSlot(workers: number): number {
  return Math.max(WORKER_FILES_PER_CALL, DISPATCHER_FILES_PER_CALL * workers);
}

/** Returns how many files the busiest process opens when the node is full. */
export function filesNeeded(workers: number, maxCallsPerWorker: number): number {
  return FILES_PER_PROCESS + maxCallsPerWorker * filesPerSlot(workers);
}

/** How many calls each worker can take before some process reaches the limit. */
export function callsWithin(fileLimit: number, workers: number): number {
  return Math.max(0, Math.floor((fileLimit - FILES_PER_PROCESS) / filesPerSlot(workers)));
}
