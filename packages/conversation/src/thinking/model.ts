import type { Failover, LlmProvider, Message, ToolCall, ToolDescription } from '../contracts/providers.ts';
import { hasWords } from '../text/words.ts';
import { fillInstructions, neutraliseMessage } from './prompt.ts';
import type { Desk, Reply } from './seam.ts';

const STALL_MS = 2500;

export interface ModelRequest {
  readonly llm: LlmProvider;
  readonly instructions: string;
  readonly tools: readonly ToolDescription[];
}

export type ModelRound = { readonly spoke: boolean } & (
  | { readonly toolCalls: readonly ToolCall[] }
  | { readonly error: unknown }
);

function messagesFor(desk: Desk, reply: Reply, instructions: string): Message[] {
  const messages = reply.messages();
  if (instructions) messages.unshift({ role: 'system', content: fillInstructions(instructions, desk.call) });
  // After a fixed line the question is put again, since services refuse or continue a last message of the agent's.
  const question = messages.findLast(({ role }) => role === 'user');
  if (question && messages.at(-1)?.role === 'assistant') messages.push(question);
  return messages.map(neutraliseMessage);
}

/** Makes one request, and streams its text into the reply. */
export async function askModel(
  desk: Desk,
  reply: Reply,
  { llm, instructions, tools }: ModelRequest,
): Promise<ModelRound> {
  const { signal } = reply;
  let spoke = false;
  const cancelStall = desk.clock.after(STALL_MS, () => {
    if (!spoke && !signal.aborted) desk.report({ type: 'stall', provider: llm.name, waitedMs: STALL_MS });
  });
  const write = (text: string) => {
    spoke ||= hasWords(text);
    reply.write(text);
  };
  try {
    const failedOver = (failover: Failover) => desk.report({ type: 'failover', ...failover });
    const request = {
      messages: messagesFor(desk, reply, instructions),
      tools,
      failedOver,
      maxWaitMs: desk.agent.limits.replyMs,
    };
    const { toolCalls, usage, servedBy } = await llm.complete(request, write, signal);
    for (const unit of ['inputTokens', 'outputTokens'] as const) {
      desk.use({ stage: 'llm', provider: servedBy ?? llm.name, unit, amount: usage?.[unit] ?? 0 });
    }
    return { spoke, toolCalls };
  } catch (error) {
    return { spoke, error };
  } finally {
    cancelStall();
  }
}
