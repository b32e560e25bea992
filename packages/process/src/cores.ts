import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';

function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The tightest CPU quota, in cores, on this process's cgroup or any above it. */
export function cpuQuota(root = '/sys/fs/cgroup', membership = read('/proc/self/cgroup')): number {
  const quotas = [[read(join(root, 'cpu/cpu.cfs_quota_us')), read(join(root, 'cpu/cpu.cfs_period_us'))]];
  for (let group = /^0::(\/.*)$/m.exec(membership)?.[1] ?? '/'; ; group = dirname(group)) {
    quotas.push(read(join(root, group, 'cpu.max')).split(' '));
    if (group === '/') break;
  }
  return Math.min(...quotas.map(([quota, period]) => Number(quota) / Number(period)).filter((cores) => cores > 0));
}

/** Node's own count follows CPU affinity but, in most releases, not a container's quota. */
export function usableCores(): number {
  return Math.max(1, Math.min(availableParallelism(), Math.floor(cpuQuota())));
}
