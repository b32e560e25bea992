import type { Message, Usage } from '@trunkline/core';
import type { ConversationItem, RealtimeResponseUsage } from 'openai/resources/realtime/realtime';

export function itemsOf(message: Message): object[] {
  const { role, content: text } = message;
  if (role === 'tool')
    return [{ type: 'function_call_output', call_id: message.toolCallId, output: text }] satisfies ConversationItem[];
  if (role !== 'assistant')
    return [{ type: 'message', role, content: [{ type: 'input_text', text }] }] satisfies ConversationItem[];
  const said: ConversationItem[] = text ? [{ type: 'message', role, content: [{ type: 'output_text', text }] }] : [];
  const calls = (message.toolCalls ?? []).map(
    ({ id, ...call }): ConversationItem => ({ type: 'function_call', call_id: id, ...call }),
  );
  return [...said, ...calls];
}

/** Text, audio and cached tokens each have a price of their own. */
export function tokenUsageOf(reported: object): [Usage['unit'], number][] {
  const { input_token_details: input, output_token_details: output } = reported as RealtimeResponseUsage;
  const cached = input?.cached_tokens_details;
  return [
    ['inputTokens', (input?.text_tokens ?? 0) - (cached?.text_tokens ?? 0)],
    ['audioInputTokens', (input?.audio_tokens ?? 0) - (cached?.audio_tokens ?? 0)],
    ['cachedInputTokens', input?.cached_tokens ?? 0],
    ['outputTokens', output?.text_tokens ?? 0],
    ['audioOutputTokens', output?.audio_tokens ?? 0],
  ];
}
