import type { Log } from '@trunkline/core';
import type { Directory } from '../directory.ts';
import type { RedisConfig } from '../redis/config.ts';
import { LocalDirectory } from './local.ts';
import { TIMINGS, type Timings } from './timings.ts';

export interface DirectoryOptions {
  readonly nodeId: string;
  readonly redisUrl?: RedisConfig | undefined;
  readonly log: Log;
  readonly timings?: Partial<Timings>;
}

/** Rejects only if Redis refuses the credentials. A Redis that cannot be reached is joined when it can. */
export async function openDirectory({ nodeId, redisUrl, log, ...options }: DirectoryOptions): Promise<Directory> {
  const timings = { ...TIMINGS, ...options.timings };
  if (!redisUrl) return new LocalDirectory(nodeId, timings);
  const { RedisLink } = await import('../redis/link.ts');
  const { SharedDirectory } = await import('./shared.ts');
  const directory = new SharedDirectory(nodeId, timings, await RedisLink.open(redisUrl, log, timings.deadlineMs));
  await directory.join();
  return directory;
}
