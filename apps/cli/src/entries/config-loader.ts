import { messageOf } from '@trunkline/core/errors';
import { planFor } from '@trunkline/sdk/runtime';
import { receiveSetup, tellParent } from '../child.ts';
import type { LoaderReply } from '../config/load.ts';
import { type ConfigSource, openSnapshot } from '../config/snapshot.ts';
import { takeSnapshot } from '../config/take-snapshot.ts';

async function load(source: ConfigSource): Promise<LoaderReply> {
  try {
    const snapshot = await takeSnapshot(source);
    return { loaded: { snapshot, plan: planFor(await openSnapshot(snapshot)) } };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

await tellParent(await load(await receiveSetup<ConfigSource>()));
// The config may have opened connections or timers.
process.exit(0);
