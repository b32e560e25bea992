import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@trunkline/core/errors';
import { z } from 'zod';
import { askServer } from './admin-client.ts';
import { readRuntime, writePrivateJson } from './runtime.ts';

const identity = z.object({
  nodeId: z.string(),
  adminToken: z.string(),
  nodeSecret: z.string(),
  demoAuthToken: z.string(),
});

/** A node's id and secrets, which are generated on its first start and then kept. */
export type Identity = z.output<typeof identity>;

export async function loadIdentity(dataDir: string): Promise<Identity> {
  const path = join(dataDir, 'identity.json');
  const random = (bytes: number) => randomBytes(bytes).toString('hex');
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(path)) {
      await writePrivateJson(path, {
        nodeId: random(4),
        adminToken: random(24),
        nodeSecret: random(32),
        demoAuthToken: random(16),
      });
    }
  } catch (cause) {
    throw new Error(
      `Cannot write to ${dataDir} (${messageOf(cause)}). Set dataDir to a folder that this user may write.`,
      { cause },
    );
  }
  const text = await readFile(path, 'utf8');
  try {
    return identity.parse(JSON.parse(text));
  } catch {
    throw new Error(`${path} is damaged. Delete it, and new credentials will be generated.`);
  }
}

/** Two servers on one folder would each take the other's workers and calls for their own. */
export async function ensureSoleServer(dataDir: string): Promise<void> {
  const other = await readRuntime(dataDir)
    .then((runtime) => askServer<{ pid: number }>(runtime, 'GET', '/node'))
    .catch(() => undefined);
  if (other)
    throw new Error(
      `Another server (process ${other.pid}) is running from ${dataDir}. Stop it, or give this one its own dataDir.`,
    );
}
