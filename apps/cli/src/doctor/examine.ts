import { messageOf } from '@trunkline/conversation/errors';
import { openConfig } from '../config/open.ts';
import type { Finding } from './finding.ts';
import { checkProviders } from './providers.ts';
import { checkFileLimit, checkModels, checkPublicUrl, checkRedis } from './surroundings.ts';

export async function examine(configFile: string | undefined): Promise<Finding[]> {
  const opened = await openConfig(configFile).catch(messageOf);
  if (typeof opened === 'string') {
    return [
      { status: 'problem', subject: 'config', detail: opened, fix: 'Correct that, and the other checks can run.' },
    ];
  }
  const { file, config, plan } = opened;
  const detail = file ? `${file} is valid, and has its keys` : 'none here, so the demo runs';
  const findings = await Promise.all([
    checkProviders(config),
    checkModels(plan),
    checkRedis(config),
    checkPublicUrl(config),
    checkFileLimit(config),
  ]);
  return [{ status: 'ok', subject: 'config', detail }, ...findings.flat()];
}
