import type { CallInfo, Ending, SessionSnapshot } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { phrase } from '../session/phrases.ts';

const ACCEPT_KEY = '1';
const REPEAT_MS = 5000;
const DECIDE_MS = 12_000;
/** An agent whose providers are down would otherwise try its `failureTransferTo` for ever. */
const MAX_ATTEMPTS = 3;

/** Returns the agent that briefs the person whom a warm transfer rings. It asks for a key, which no voicemail can press. */
export function briefingAgent(agent: Agent, briefing: string): Agent {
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

/** The person accepts a warm transfer with 1, and declines it with any other key. */
export function endingForKey(key: string, { id }: CallInfo): Ending {
  return key === ACCEPT_KEY ? { reason: 'transferred', meeting: id } : { reason: 'agent_hung_up' };
}

/** Returns the snapshot from which a call goes on after the transfer that was to end it has failed. */
export function afterFailedTransfer(snapshot: SessionSnapshot, agent: Agent): SessionSnapshot {
  const failedTransfers = (snapshot.failedTransfers ?? 0) + 1;
  const last = failedTransfers >= MAX_ATTEMPTS;
  const lines = [{ text: phrase(agent, last ? 'failure' : 'transferFailed').text, interruptible: true }];
  const heard = snapshot.owed?.heard;
  return {
    ...snapshot,
    failedTransfers,
    owed: { lines, answer: false, ...(heard && { heard }), ...(last && { ending: { reason: 'transfer_failed' } }) },
  };
}
