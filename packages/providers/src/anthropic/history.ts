import type { Message } from '@trunkline/core';
import { argumentsOf } from '../tool-arguments.ts';

interface Turn {
  readonly role: 'user' | 'assistant';
  readonly content: object[];
}

/** Tool call ids from another provider may hold characters that Anthropic refuses. */
const plainId = (id: string) => id.replace(/[^\w-]/g, '_');

function blocksOf(message: Message): object[] {
  if (message.role === 'tool')
    return [{ type: 'tool_result', tool_use_id: plainId(message.toolCallId), content: message.content }];
  const text = message.content.trim() ? [{ type: 'text', text: message.content }] : [];
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
  return [
    ...text,
    ...calls.map((call) => ({ type: 'tool_use', id: plainId(call.id), name: call.name, input: argumentsOf(call) })),
  ];
}

const callerNote = (text: string): Turn => ({ role: 'user', content: [{ type: 'text', text }] });

/** The API wants the system prompt apart, no blank text, and alternating turns that start and end with the user's. */
export function anthropicHistory(messages: readonly Message[]): { system: string | undefined; messages: Turn[] } {
  const system = messages.filter(({ role }) => role === 'system').map(({ content }) => content);
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = message.role === 'system' ? [] : blocksOf(message);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  if (turns[0]?.role !== 'user') turns.unshift(callerNote('(The call begins.)'));
  if (turns.at(-1)?.role !== 'user') turns.push(callerNote('(The caller is listening.)'));
  return { system: system.join('\n\n').trim() || undefined, messages: turns };
}
