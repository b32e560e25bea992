import { readFileSync } from 'node:fs';

/** Linux reports times in hundredths of a second, whatever the kernel's own tick. */
const TICK_MS = 10;

export interface ProcessStat {
  readonly runnable: boolean;
  readonly parent: number;
  readonly cpuMs: number;
  /** The user and system times include those of the children that the process has reaped, which `cpuMs` does not. */
  readonly userMs: number;
  readonly systemMs: number;
}

/** Covers all of the process's threads, unless one is named. Undefined if it has gone, or there is no /proc. */
export function readProcessStat(pid: number, thread?: number): ProcessStat | undefined {
  try {
    const stat = readFileSync(thread ? `/proc/${pid}/task/${thread}/stat` : `/proc/${pid}/stat`, 'latin1');
    // The numbers are those of proc(5). Field 2, the name, may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const field = (number: number) => Number(fields[number - 3]);
    return {
      runnable: fields[0] === 'R',
      parent: field(4),
      cpuMs: (field(14) + field(15)) * TICK_MS,
      userMs: (field(14) + field(16)) * TICK_MS,
      systemMs: (field(15) + field(17)) * TICK_MS,
    };
  } catch {
    return undefined;
  }
}
