import { randomUUID } from 'node:crypto';
import type { JsonObject, LlmResult } from '@trunkline/core';
import { emptyReplyError } from '../empty-reply.ts';
import type { Endpoint } from '../transport/endpoint.ts';

interface Usage {
  prompt_tokens?: number;
  completion_tokens?: number;
}

interface CallDelta {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | JsonObject | null };
  extra_content?: { google?: { thought_signature?: string } };
}

type StreamError = string | { message?: string; code?: string | number; type?: string };

interface Delta {
  /** Mistral sends a list of blocks, with thought in blocks of its own. */
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: CallDelta[] | null;
  refusal?: string | null;
  reasoning?: string;
  reasoning_content?: string;
  /** Gemini sends thought as `content`, and marks it here. */
  extra_content?: { google?: { thought?: boolean } };
}

interface Chunk {
  choices?: { delta?: Delta; finish_reason?: string | null }[];
  usage?: Usage | null;
  error?: StreamError | null;
  x_groq?: { usage?: Usage; error?: StreamError };
}

interface PartialCall {
  readonly index: number | undefined;
  id: string;
  name: string;
  arguments: string;
  signature?: string | undefined;
}

/** Returns the text of a delta that should be spoken, without the model's reasoning. */
function speechIn({ content, extra_content: extra }: Delta): string {
  if (!content || extra?.google?.thought) return '';
  if (typeof content === 'string') return content;
  return content.map(({ type, text = '' }) => (type === 'text' ? text : '')).join('');
}

/**
 * Parses the events of one streamed chat completion, allowing for the differences between OpenAI-compatible servers.
 */
export class Completion {
  readonly calls: PartialCall[] = [];
  readonly #endpoint: Endpoint;
  readonly #onText: (text: string) => void;
  #usage: Usage | undefined;
  #finished = false;
  #finishReason: string | undefined;
  #spoke = false;
  #inMarkedThought = false;

  constructor(endpoint: Endpoint, onText: (text: string) => void) {
    this.#endpoint = endpoint;
    this.#onText = onText;
  }

  read(data: string): void {
    if (data === '[DONE]') {
      this.#finished = true;
      return;
    }
    const chunk: Chunk = JSON.parse(data);
    const error = chunk.error ?? chunk.x_groq?.error;
    if (error) throw this.#failure(error);
    this.#usage = chunk.usage ?? chunk.x_groq?.usage ?? this.#usage;
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? {};
    if (choice?.finish_reason) this.#finished = true;
    this.#finishReason ||= delta.refusal ? 'refusal' : choice?.finish_reason || undefined;
    for (const call of delta.tool_calls ?? []) this.#extendCall(call);
    // Gemini opens a tag in its marked thought, and closes it in the first text after that.
    const text = this.#inMarkedThought ? speechIn(delta).replace(/^<\/thought>/, '') : speechIn(delta);
    if (delta.content) this.#inMarkedThought = delta.extra_content?.google?.thought === true;
    this.#spoke ||= text.trim() !== '';
    // Reasoning is not spoken, but shows that the model is at work.
    if (delta.content || delta.tool_calls?.length || delta.reasoning || delta.reasoning_content) this.#onText(text);
  }

  result(): LlmResult {
    if (!this.#finished) throw this.#endpoint.error('ended its answer early, or does not stream chat completions');
    const empty = !this.#spoke && this.calls.length === 0 && emptyReplyError(this.#endpoint, this.#finishReason);
    if (empty) throw empty;
    for (const call of this.calls) call.id ||= `call_${randomUUID().replaceAll('-', '')}`;
    const toolCalls = this.calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments || '{}' }));
    if (!this.#usage) return { toolCalls };
    return {
      toolCalls,
      usage: { inputTokens: this.#usage.prompt_tokens ?? 0, outputTokens: this.#usage.completion_tokens ?? 0 },
    };
  }

  /** Some servers give no index, or 0 for every call. There a new id or a second name starts the next call. */
  #extendCall({ index, id, function: part, extra_content: extra }: CallDelta): void {
    let call = this.calls.findLast((earlier) => earlier.index === index);
    if (!call || (id ? call.id !== '' && call.id !== id : index === undefined && part?.name)) {
      call = { index, id: '', name: '', arguments: '' };
      this.calls.push(call);
    }
    const input = part?.arguments ?? '';
    call.id ||= id ?? '';
    call.name ||= part?.name ?? '';
    call.arguments += typeof input === 'string' ? input : JSON.stringify(input);
    call.signature ??= extra?.google?.thought_signature;
  }

  #failure(error: StreamError): Error {
    if (typeof error === 'string') return this.#endpoint.error(error);
    const named = /rate_limit/.test(`${error.code} ${error.type}`) ? 429 : 500;
    return this.#endpoint.refusal(typeof error.code === 'number' ? error.code : named, JSON.stringify(error));
  }
}
