import type { ProviderError } from '@trunkline/core';
import type { Endpoint } from './transport/endpoint.ts';

const NORMAL_END = /^(stop|stop_sequence|end_turn|eos|eos_token|tool_calls|tool_use|function_call)$/i;

/**
 * For a reply with no text and no tool call. A model may choose to say nothing, but one that was cut off or filtered
 * has failed, and another provider may still answer.
 */
export function emptyReplyError(endpoint: Endpoint, finishReason: string | undefined): ProviderError | undefined {
  if (finishReason === undefined || NORMAL_END.test(finishReason)) return undefined;
  const advice = /^(length|max_tokens)$/.test(finishReason) ? '. Raise maxTokens, which thinking uses too.' : '';
  return endpoint.error(`gave an empty reply (${finishReason})${advice}`, { emptyReply: true });
}
