import { rmSync } from 'node:fs';
import { makeFolder } from '../../../test/support/cluster.ts';
import { cpuQuota } from '../src/cores.ts';

test.each([
  ['no quota', { 'cpu.max': 'max 100000\n' }, '0::/\n', Number.POSITIVE_INFINITY],
  ['a container', { 'cpu.max': '250000 100000\n' }, '0::/\n', 2.5],
  [
    'a service in a tighter slice',
    { 'a/cpu.max': '100000 100000\n', 'a/b/cpu.max': '400000 100000\n' },
    '0::/a/b\n',
    1,
  ],
  ['cgroup v1', { 'cpu/cpu.cfs_quota_us': '50000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, '4:cpu:/\n', 0.5],
  [
    'cgroup v1, no quota',
    { 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' },
    '',
    Number.POSITIVE_INFINITY,
  ],
])('the CPU quota of %s', (_name, files, membership, cores) => {
  const root = makeFolder(files);
  expect(cpuQuota(root, membership)).toBe(cores);
  rmSync(root, { recursive: true });
});
