import type { LoaderReply } from '@trunkline/config/load';
import { type ConfigSource, openSnapshot } from '@trunkline/config/snapshot';
import { takeSnapshot } from '@trunkline/config/take-snapshot';
import { messageOf } from '@trunkline/core/errors';
import { receiveSetup, sendToParent } from '@trunkline/process/child';
import { planFor } from '@trunkline/sdk/runtime';

async function load(source: ConfigSource): Promise<LoaderReply> {
  try {
    const snapshot = await takeSnapshot(source);
    return { loaded: { snapshot, plan: planFor(await openSnapshot(snapshot)) } };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

await sendToParent(await load(await receiveSetup<ConfigSource>()));
// The config may have opened connections or timers.
process.exit(0);
