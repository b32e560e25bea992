import { randomUUID } from 'node:crypto';
import type { JsonObject, LlmResult } from '@trunkline/conversation';
import type { Endpoint } from '../wire/endpoint.ts';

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

interface Chunk {
  choices?: {
    delta?: {
      content?: string | null;
      tool_calls?: CallDelta[] | null;
      reasoning?: string;
      reasoning_content?: string;
    };
    finish_reason?: string | null;
  }[];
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

/** Reads the events of one streamed chat completion, in the dialects of all the servers that imitate it. */
export class Completion {
  readonly calls: PartialCall[] = [];
  readonly #endpoint: Endpoint;
  readonly #onText: (text: string) => void;
  #usage: Usage | undefined;
  #finished = false;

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
    if (choice?.finish_reason) this.#finished = true;
    const { content, tool_calls: calls, reasoning, reasoning_content: thought = reasoning } = choice?.delta ?? {};
    for (const call of calls ?? []) this.#extendCall(call);
    // Reasoning is not spoken, but shows that the model is at work.
    if (content || calls?.length || thought) this.#onText(content ?? '');
  }

  result(): LlmResult {
    if (!this.#finished) throw this.#endpoint.error('ended its answer early, or does not stream chat completions');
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
