import type { Agent } from '../contracts/agent.ts';
import type { ToolDescription } from '../contracts/providers.ts';
import type { Surroundings } from '../dialogue/conversation.ts';
import type { History } from '../dialogue/history.ts';
import { GO_ON } from '../dialogue/live-reply.ts';
import { fillInstructions, neutralise } from '../thinking/prompt.ts';
import type { Desk } from '../thinking/seam.ts';

/** What tools are offered in a relayed call, which has one agent and no routes. */
export function deskFor(around: Surroundings, agent: Agent, history: History): Desk {
  const { host, meter, resume } = around;
  return {
    ...around,
    agent,
    clock: host.clock,
    canTransfer: host.line.canTransfer,
    memory: resume?.memory,
    history: () => history.messages('written'),
    report: (event) => host.report(event),
    use: (usage) => meter.add(usage),
    switchAgent: () => Promise.reject(new Error('A speech-to-speech agent cannot hand a call off. Transfer it.')),
    respond() {},
  };
}

/** What a new connection is told. With `answering`, it is about to be asked for the answer that is owed. */
export function briefingFrom(desk: Desk, tools: readonly ToolDescription[], answering: boolean) {
  const { agent, call } = desk;
  const history = desk.history();
  if (answering && history.at(-1)?.role === 'assistant') history.push({ role: 'user', content: GO_ON });
  return {
    language: agent.language,
    instructions: fillInstructions(agent.instructions, call),
    tools,
    history: history.map((message) => ({ ...message, content: neutralise(message.content) })),
  };
}
