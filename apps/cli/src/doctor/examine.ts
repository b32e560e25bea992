import { messageOf } from '@trunkline/conversation/errors';
import { planFor } from '@trunkline/sdk/runtime';
import { distPath } from '../child.ts';
import { findConfigFile } from '../config/load.ts';
import { openSnapshot } from '../config/snapshot.ts';
import { takeSnapshot } from '../config/take-snapshot.ts';
import type { Finding } from './finding.ts';
import { checkProviders } from './providers.ts';
import { checkFileLimit, checkModels, checkPublicUrl, checkRedis } from './surroundings.ts';

export async function openConfig(named: string | undefined) {
  const file = findConfigFile(named);
  const source = file
    ? { file, overrides: {} }
    : { file: distPath('demo.js'), overrides: { gateways: { browser: {} } } };
  const config = await openSnapshot(await takeSnapshot(source));
  return {
    config,
    plan: planFor(config),
    detail: file ? `${file} is valid, and has its keys` : 'none here, so the demo runs',
  };
}

export async function examine(configFile: string | undefined): Promise<Finding[]> {
  const opened = await openConfig(configFile).catch(messageOf);
  if (typeof opened === 'string') {
    return [
      { status: 'problem', subject: 'config', detail: opened, fix: 'Correct that, and the other checks can run.' },
    ];
  }
  const { config, plan, detail } = opened;
  const findings = await Promise.all([
    checkProviders(config),
    checkModels(plan),
    checkRedis(config),
    checkPublicUrl(config),
    checkFileLimit(config),
  ]);
  return [{ status: 'ok', subject: 'config', detail }, ...findings.flat()];
}
