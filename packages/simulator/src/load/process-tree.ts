import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { readProcessStat } from '@trunkline/protocol';

export interface ProcessSample {
  readonly pid: number;
  readonly name: string;
  /** The user and system times include those of the children that the process has reaped. */
  readonly userMs: number;
  readonly systemMs: number;
  /** Proportional set size: pages that processes share are divided among them. */
  readonly memoryBytes: number;
}

/** Empty if the process has gone. */
function readProc(pid: number, file: string): Promise<string> {
  return readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
}

function nameOf(commandLine: string): string {
  const words = commandLine.trim().split(/[\0 ]/);
  return basename(words.slice(1).find((word) => /^[^-].*\.(js|ts|py)$/.test(word)) ?? words[0] ?? '');
}

/** Samples the given processes and their descendants, except this process. Empty where there is no /proc. */
export async function sampleProcessTree(roots: readonly number[]): Promise<ProcessSample[]> {
  const entries = await readdir('/proc').catch(() => []);
  const pids = entries.map(Number).filter((pid) => pid > 0 && pid !== process.pid);
  const stats = pids.flatMap((pid) => {
    const stat = readProcessStat(pid);
    return stat ? { pid, ...stat } : [];
  });
  const tree = new Set(stats.filter(({ pid }) => roots.includes(pid)));
  for (const { pid } of tree) for (const stat of stats) if (stat.parent === pid) tree.add(stat);
  return Promise.all(
    [...tree].map(async ({ pid, userMs, systemMs }) => {
      const kilobytes = /^Pss:\s+(\d+)/m.exec(await readProc(pid, 'smaps_rollup'))?.[1] ?? 0;
      const name = nameOf(await readProc(pid, 'cmdline'));
      return { pid, name, userMs, systemMs, memoryBytes: Number(kilobytes) * 1024 };
    }),
  );
}
