import { readFileSync } from 'node:fs';

const CLOCK_TICK_MS = 10;

export interface ThreadSample {
  readonly runnable: boolean;
  readonly cpuMs: number;
}

/** Returns undefined where there is no /proc. */
function readStat(folder: string): ThreadSample | undefined {
  try {
    const stat = readFileSync(`/proc/${folder}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { runnable: fields[0] === 'R', cpuMs: (Number(fields[11]) + Number(fields[12])) * CLOCK_TICK_MS };
  } catch {
    return undefined;
  }
}

export const sampleMainThread = (pid: number) => readStat(`${pid}/task/${pid}`);

/** Its `cpuMs` covers all the threads. */
export const sampleProcess = (pid: number) => readStat(String(pid));
