import { type AgentSource, localLlmOf, neutralise } from '@trunkline/conversation';
import type { CallRecord } from '../record.ts';

export type Summarise = (record: CallRecord, signal: AbortSignal) => Promise<string>;

/** Summarises with the LLM of the agent that answered. The LLM gets no tools, whatever the caller said. */
export function summariser(findAgent: AgentSource, instructions: string): Summarise {
  return async ({ id, gateway, agent, from, to, parameters, startedAt, transcript, events, endReason }, signal) => {
    const call = { id, gateway, agent, from, to, parameters, startedAt, state: {} };
    const found = await findAgent(agent, call);
    const handOff = events.findLast((event) => event.type === 'handed_off');
    const last = handOff ? await findAgent(handOff.agent, call) : found;
    // Words that a hang-up cut off were never routed, and may have been meant for a `localOnly` route.
    const confined = Boolean(last.routes?.localOnly.length) || events.some(({ type }) => type === 'local_only');
    const llm = confined ? (localLlmOf(found) ?? localLlmOf(last)) : found.llm;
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
