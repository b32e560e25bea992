// What a caller waits when the first provider of a stage is dead, hung or half-open, on the built server.
// Usage: npx tsx benchmarks/failover.ts
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stage } from '@trunkline/core';
import { type Caller, STANDARD_REPLY_MS, startSimulatedProviders } from '@trunkline/simulator';
import { startCluster } from '../test/support/cluster.ts';
import { INSTRUCTIONS, standardSpeech } from './support/contender.ts';

const STAGES = ['stt', 'llm', 'tts'] as const;
const FAULTS = ['dead', 'hung', 'half-open'] as const;
const LATER_CALLS = 8;
/** The most that a caller may wait for some sound. A hung LLM is given 2.5 s, so there a filler comes first. */
const TARGET_MS = { stt: 2500, llm: 3000, tts: 2500 };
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

/** After a filler, the answer's start is found from its end, since its length is known. */
async function ask(caller: Caller) {
  const { endMs: askedAt } = await caller.say(speech);
  const { responseMs, late, endMs } = await caller.waitForReply({ quietMs: 2000 });
  const answerMs = late ? endMs - STANDARD_REPLY_MS - askedAt : responseMs;
  return { soundMs: Math.round(responseMs), answerMs: Math.round(answerMs) };
}

async function firstResponseMs(agent: string): Promise<number> {
  const caller: Caller = await cluster.dial({ agent });
  return (await ask(caller).finally(() => caller.hangUp())).answerMs;
}

async function measure({ stage, kind, agent, first }: (typeof cases)[number]) {
  const caller: Caller = await cluster.dial({ agent });
  const healthyMs = (await ask(caller)).answerMs;
  first.setFault(stage, { kind });
  const { soundMs: struckSoundMs, answerMs: struckMs } = await ask(caller);
  await caller.hangUp();
  const later = await Promise.all(
    Array.from({ length: LATER_CALLS }, (_, index) => sleep(index * 1500).then(() => firstResponseMs(agent))),
  );
  later.sort((a, b) => a - b);
  return {
    stage,
    fault: kind,
    healthyMs,
    struckSoundMs,
    struckMs,
    laterMedianMs: later[LATER_CALLS / 2],
    laterWorstMs: later.at(-1),
  };
}

try {
  await firstResponseMs(Object.keys(agents)[0] as string);
  const results = await Promise.all(cases.map((one, index) => sleep(index * 500).then(() => measure(one))));
  console.log(
    'Speech end to the answer: before the fault, on the turn that meets it (and to its first sound), and on later calls.',
  );
  console.table(results);
  if (results.some(({ stage, struckSoundMs }) => struckSoundMs > TARGET_MS[stage])) process.exitCode = 1;
} finally {
  await cluster.close();
  await Promise.all([backup, ...cases.map(({ first }) => first)].map((sim) => sim.close()));
}
