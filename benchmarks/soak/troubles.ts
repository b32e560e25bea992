import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault, SimulatedProviders } from '@trunkline/simulator';

const STAGES = ['stt', 'llm', 'tts'] as const;
const FAULTS: Fault[] = [
  { kind: 'dead' },
  { kind: 'hung' },
  { kind: 'status', status: 503 },
  { kind: 'close', code: 1011 },
  { kind: 'half-open' },
];
const FAULT_MS = 5000;

/** Each stage's provider in `first`, backed by that of `second`. */
export function withBackup(first: SimulatedProviders, second: SimulatedProviders) {
  const lists = STAGES.map((stage) => [stage, [first.agent[stage], { ...second.agent[stage], name: 'backup' }]]);
  return Object.fromEntries(lists);
}

/** Fifteen rounds give every stage every fault. */
export async function breakProvider(providers: SimulatedProviders, round: number): Promise<string> {
  const stage = STAGES[round % STAGES.length];
  const fault = FAULTS[round % FAULTS.length];
  providers.setFault(stage, fault);
  await sleep(FAULT_MS);
  providers.setFault(stage, undefined);
  return `${stage} ${fault.kind === 'status' ? fault.status : fault.kind}`;
}

export async function restart(cluster): Promise<string> {
  const { error, movedCalls, durationMs } = await (await cluster.request('POST', '/v1/restart')).json();
  return error ? `RESTART REFUSED: ${error}` : `restart moved ${movedCalls} calls in ${durationMs} ms`;
}
