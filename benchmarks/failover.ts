// What a caller waits when the first provider of a stage is dead, hung or half-open, on the built server.
// Usage: npx tsx benchmarks/failover.ts
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stage } from '@trunkline/core';
import { type Caller, startSimulatedProviders } from '@trunkline/simulator';
import { startCluster } from '../test/support/cluster.ts';
import { INSTRUCTIONS, standardSpeech } from './support/contender.ts';

const STAGES = ['stt', 'llm', 'tts'] as const;
const FAULTS = ['dead', 'hung', 'half-open'] as const;
const LATER_CALLS = 8;
const TARGET_MS = 2500;
const HANDSHAKE_MS = 150;
const speech = standardSpeech();

const simulate = () => startSimulatedProviders({ handshakeDelayMs: HANDSHAKE_MS });
const backup = await simulate();
// Each case has an agent and a first provider of its own, so that no case learns from another's failures.
const cases = await Promise.all(
  STAGES.flatMap((stage) =>
    FAULTS.map(async (kind) => ({ stage, kind, agent: `${stage}-${kind}`, first: await simulate() })),
  ),
);
const agents = Object.fromEntries(
  cases.map(({ agent, first }) => {
    const listed = (stage: Stage) => [stage, [first.agent[stage], backup.agent[stage]]];
    return [agent, { instructions: INSTRUCTIONS, ...Object.fromEntries(STAGES.map(listed)) }];
  }),
);
const cluster = await startCluster({ agents });

async function responseMs(caller: Caller): Promise<number> {
  await caller.say(speech);
  return Math.round((await caller.waitForReply()).responseMs);
}

async function firstResponseMs(agent: string): Promise<number> {
  const caller: Caller = await cluster.dial({ agent });
  return responseMs(caller).finally(() => caller.hangUp());
}

async function measure({ stage, kind, agent, first }: (typeof cases)[number]) {
  const caller: Caller = await cluster.dial({ agent });
  const healthyMs = await responseMs(caller);
  first.setFault(stage, { kind });
  const struckMs = await responseMs(caller);
  await caller.hangUp();
  const later = await Promise.all(
    Array.from({ length: LATER_CALLS }, (_, index) => sleep(index * 1500).then(() => firstResponseMs(agent))),
  );
  later.sort((a, b) => a - b);
  return { stage, fault: kind, healthyMs, struckMs, laterMedianMs: later[LATER_CALLS / 2], laterWorstMs: later.at(-1) };
}

try {
  await firstResponseMs(Object.keys(agents)[0] as string);
  const results = await Promise.all(cases.map((one, index) => sleep(index * 500).then(() => measure(one))));
  console.log('Speech end to first audio: before the fault, on the turn that meets it, and on later calls.');
  console.table(results);
  if (results.some(({ struckMs }) => struckMs > TARGET_MS)) process.exitCode = 1;
} finally {
  await cluster.close();
  await Promise.all([backup, ...cases.map(({ first }) => first)].map((sim) => sim.close()));
}
