import { inspectRedis } from '@trunkline/cluster/redis';
import { messageOf } from '@trunkline/core/errors';
import { GATEWAYS, isLoopback } from '@trunkline/gateways';
import { defaultModelsDir, missingFiles } from '@trunkline/inference/models';
import { usableCores } from '@trunkline/process/cores';
import { callsWithin, filesNeeded, LIKELY_CALLS_PER_WORKER, openFileLimit } from '@trunkline/process/file-limit';
import type { NodeSettings, Plan } from '@trunkline/sdk/runtime';
import type { Finding } from './finding.ts';

export function checkModels({ models, settings }: Plan): Finding {
  const folder = settings.modelsDir ?? defaultModelsDir();
  const needed = settings.inference.url ? models.slice(0, 1) : models;
  const missing = needed.filter((name) => missingFiles(folder, name).length > 0);
  if (missing.length === 0) return { status: 'ok', subject: 'models', detail: `${needed.join(', ')} in ${folder}` };
  const fix = `The first start downloads them. To do that now, run "trunkline models download ${missing.join(' ')}".`;
  return { status: 'warning', subject: 'models', detail: `${missing.join(', ')} not in ${folder}`, fix };
}

export async function checkRedis({ redisUrl }: NodeSettings): Promise<Finding> {
  const subject = 'Redis';
  if (!redisUrl) return { status: 'ok', subject, detail: 'not configured, so this node works alone' };
  try {
    const { version, evictionPolicy } = await inspectRedis(redisUrl);
    if (evictionPolicy === 'noeviction') return { status: 'ok', subject, detail: `version ${version} answers` };
    const detail = `its maxmemory-policy is ${evictionPolicy}, so it may drop checkpoints and jobs`;
    return { status: 'warning', subject, detail, fix: 'Set maxmemory-policy to noeviction.' };
  } catch (error) {
    return {
      status: 'problem',
      subject,
      detail: messageOf(error),
      fix: 'Check redisUrl and its password, and that Redis is running.',
    };
  }
}

export async function checkPostgres({ databaseUrl }: NodeSettings): Promise<Finding[]> {
  if (!databaseUrl) return [];
  const { inspectPostgres } = await import('@trunkline/database/postgres');
  const subject = 'PostgreSQL';
  const found = await inspectPostgres(databaseUrl);
  if ('version' in found) return [{ status: 'ok', subject, detail: `version ${found.version} answers` }];
  return [{ status: 'problem', subject, detail: found.detail, fix: found.fix }];
}

export async function checkPublicUrl({ publicUrl, gateways }: NodeSettings): Promise<Finding> {
  const subject = 'publicUrl';
  const hosted = (Object.keys(gateways) as (keyof typeof GATEWAYS)[]).find((name) => GATEWAYS[name].needsPublicUrl);
  if (hosted && (!publicUrl?.startsWith('https:') || isLoopback(new URL(publicUrl).host))) {
    const fix = 'For real calls, set it to the https address of a proxy or tunnel in front of this server.';
    return { status: 'warning', subject, detail: `${hosted} cannot stream to ${publicUrl ?? 'this machine'}`, fix };
  }
  if (!publicUrl) return { status: 'ok', subject, detail: 'not set, so streams go straight to host and port' };
  try {
    const response = await fetch(`${publicUrl}/doctor/answer`, { method: 'POST', signal: AbortSignal.timeout(5000) });
    if ((await response.text()).includes('gateway is not in the config'))
      return { status: 'ok', subject, detail: `${publicUrl} reaches Trunkline` };
    const fix = 'Start the server if it is not running. Otherwise point the proxy at its port.';
    return {
      status: 'warning',
      subject,
      detail: `something else answers at ${publicUrl}, with status ${response.status}`,
      fix,
    };
  } catch (error) {
    const fix = 'Start the server if it is not running. Otherwise check DNS, the certificate and the firewall.';
    return { status: 'warning', subject, detail: `${publicUrl}: ${messageOf(Object(error).cause ?? error)}`, fix };
  }
}

export function checkFileLimit({
  workers = usableCores(),
  maxCallsPerWorker = LIKELY_CALLS_PER_WORKER,
}: NodeSettings): Finding {
  const subject = 'open files';
  const limit = openFileLimit();
  const needed = filesNeeded(workers, maxCallsPerWorker);
  if (limit >= needed)
    return { status: 'ok', subject, detail: `a process may open ${limit}, and needs up to ${needed}` };
  const fix = `Raise it with "ulimit -n ${2 * needed}", or LimitNOFILE in the systemd unit.`;
  const detail = `a process may open ${limit}, so each worker takes ${callsWithin(limit, workers)} calls, not ${maxCallsPerWorker}`;
  return { status: 'problem', subject, detail, fix };
}
