import type { Log } from '@trunkline/core';
import type { Directory } from './directory.ts';
import { LocalDirectory } from './local/local-directory.ts';
import type { RedisConfig } from './redis/config.ts';
import { TIMINGS, type Timings } from './timings.ts';

export interface DirectoryOptions {
  readonly nodeId: string;
  readonly redisUrl?: RedisConfig | undefined;
  readonly log: Log;
  readonly timings?: Partial<Timings>;
}

/** Rejects only if Redis refuses the credentials. If Redis cannot be reached, the node starts alone and joins later. */
export async function openDirectory({ nodeId, redisUrl, log, ...options }: DirectoryOptions): Promise<Directory> {
  const timings = { ...TIMINGS, ...options.timings };
  if (!redisUrl) return new LocalDirectory(nodeId, timings);
  const { RedisLink } = await import('./redis/link.ts');
  const { SharedDirectory } = await import('./shared/shared-directory.ts');
  const directory = new SharedDirectory(nodeId, timings, await RedisLink.open(redisUrl, log, timings.deadlineMs));
  await directory.join();
  return directory;
}
