import { type AgentSource, localLlmOf, neutralise } from '@trunkline/conversation';
import type { CallRecord } from '../records/record.ts';

export type Summarise = (record: CallRecord, signal: AbortSignal) => Promise<string>;

/** Asks the LLM of the agent that answered the call. It is given no tools, whatever the caller said. */
export function summariser(findAgent: AgentSource, instructions: string): Summarise {
  return async ({ id, gateway, agent, from, to, parameters, startedAt, transcript, events, endReason }, signal) => {
    const found = await findAgent(agent, { id, gateway, agent, from, to, parameters, startedAt, state: {} });
    const llm = events.some(({ type }) => type === 'local_only') ? localLlmOf(found) : found.llm;
    // A call that had to stay local goes without a summary rather than to a hosted model.
    if (!llm) return '';
    const lines = transcript.map(({ speaker, text }) => `${speaker}: ${neutralise(text).replace(/\s+/g, ' ')}`);
    const messages = [
      { role: 'system', content: instructions },
      { role: 'user', content: [...lines, `(The call ended: ${endReason})`].join('\n') },
    ] as const;
    const pieces: string[] = [];
    await llm.complete({ messages, tools: [] }, (text) => pieces.push(text), signal);
    return pieces.join('').trim();
  };
}
