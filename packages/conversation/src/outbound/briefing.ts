import type { CallInfo, Ending } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { phrase } from '../session/phrases.ts';

const ACCEPT_KEY = '1';
const REPEAT_MS = 5000;
const DECIDE_MS = 12_000;

/** The agent as a warm transfer's person hears it. A key must accept the call, which no voicemail can press. */
export function briefer(agent: Agent, briefing: string): Agent {
  const prompt = phrase(agent, 'transferOffer').text;
  const redact = agent.hooks?.redact;
  return {
    ...agent,
    fixed: false,
    greeting: `${/\p{P}$/u.test(briefing) ? briefing : `${briefing}.`} ${prompt}`,
    phrases: { ...agent.phrases, idle: prompt },
    limits: { ...agent.limits, idlePromptMs: REPEAT_MS, silenceMs: DECIDE_MS },
    hooks: redact && { redact },
    voicemail: undefined,
    failureTransferTo: undefined,
  };
}

export function decisionOf(key: string, { id }: CallInfo): Ending {
  return key === ACCEPT_KEY ? { reason: 'transferred', meeting: id } : { reason: 'agent_hung_up' };
}
