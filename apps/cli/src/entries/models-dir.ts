import { dirname, resolve } from 'node:path';
import type { LoaderReply } from '@trunkline/config/load';
import { type ConfigSource, readSnapshot } from '@trunkline/config/snapshot';
import { takeSnapshot } from '@trunkline/config/take-snapshot';
import { messageOf } from '@trunkline/core/errors';
import { receiveSetup, sendToParent } from '@trunkline/process/child';

/** The rest of the config is not checked, since models are often downloaded where its keys are not set. */
async function readModelsDir(source: ConfigSource): Promise<string | null> {
  const snapshot = await takeSnapshot(source);
  const { modelsDir }: { modelsDir?: unknown } = await readSnapshot(snapshot).catch((error) =>
    // A config may throw because a key is missing. The error matters only if the config might set `modelsDir`.
    snapshot.code.includes('modelsDir') ? Promise.reject(error) : {},
  );
  if (modelsDir === undefined) return null;
  if (typeof modelsDir !== 'string' || modelsDir === '') throw new Error(`${source.file}: modelsDir must be a path.`);
  return resolve(dirname(source.file), modelsDir);
}

const reply: LoaderReply<string | null> = await readModelsDir(await receiveSetup<ConfigSource>()).then(
  (loaded) => ({ loaded }),
  (error) => ({ problem: messageOf(error) }),
);
await sendToParent(reply);
// The config may have opened connections or timers.
process.exit(0);
