import { distPath } from '@trunkline/process/child';
import { planFor } from '@trunkline/sdk/runtime';
import { findConfigFile } from './load.ts';
import { openSnapshot } from './snapshot.ts';
import { takeSnapshot } from './take-snapshot.ts';

/** Loads the config, or the demo if there is none, and runs the user's code in this process. */
export async function openConfig(named: string | undefined) {
  const file = findConfigFile(named);
  const source = file
    ? { file, overrides: {} }
    : { file: distPath('demo.js'), overrides: { gateways: { browser: {} } } };
  const config = await openSnapshot(await takeSnapshot(source));
  return { file, config, plan: planFor(config) };
}
