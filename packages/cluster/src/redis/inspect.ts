import type { RedisConfig } from './config.ts';
import { connect } from './connect.ts';

const TIMEOUT_MS = 5000;

/** Connects once, for `doctor`. Rejects with the first error, whereas a node would keep retrying. */
export async function inspectRedis(config: RedisConfig): Promise<{ version: string; evictionPolicy: string }> {
  const client = connect(config, { maxRetriesPerRequest: null });
  try {
    const info = await new Promise<string>((resolve, reject) => {
      setTimeout(() => reject(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS).unref();
      client.on('error', reject);
      client.info().then(resolve, reject);
    });
    const field = (name: string) => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1] ?? 'unknown';
    return { version: field('redis_version'), evictionPolicy: field('maxmemory_policy') };
  } finally {
    client.disconnect();
  }
}
