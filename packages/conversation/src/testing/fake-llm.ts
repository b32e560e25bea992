import type { Clock, JsonObject, LlmProvider, LlmRequest, LlmResult } from '@trunkline/core';

export interface FakeAnswer {
  /** A list is streamed piece by piece; a string word by word. */
  readonly text?: string | readonly string[];
  readonly toolCalls?: readonly { readonly name: string; readonly arguments?: JsonObject | string }[];
  /** Thrown after the text. */
  readonly error?: Error;
  readonly firstTokenMs?: number;
  readonly tokenMs?: number;
}

export type FakeAnswers = readonly (string | FakeAnswer)[] | ((request: LlmRequest) => string | FakeAnswer);

/** Gives scripted answers at a real model's pace. The last of a list repeats. */
export class FakeLlm implements LlmProvider {
  readonly name = 'fake-llm';
  readonly local = true;
  readonly requests: LlmRequest[] = [];
  running = 0;
  answers: FakeAnswers;
  readonly #clock: Clock;

  constructor(clock: Clock, answers: FakeAnswers = ['All right.']) {
    this.#clock = clock;
    this.answers = answers;
  }

  async complete(request: LlmRequest, onText: (text: string) => void, signal: AbortSignal): Promise<LlmResult> {
    const { answers } = this;
    const number = this.requests.push(request);
    const answer = typeof answers === 'function' ? answers(request) : (answers[number - 1] ?? answers.at(-1) ?? '');
    const {
      text = '',
      toolCalls = [],
      error,
      firstTokenMs = 200,
      tokenMs = 15,
    }: FakeAnswer = typeof answer === 'string' ? { text: answer } : answer;
    const tokens = typeof text === 'string' ? (text.match(/\s*\S+/g) ?? []) : text;
    this.running++;
    try {
      await this.#wait(firstTokenMs, signal);
      for (const token of tokens) {
        onText(token);
        await this.#wait(tokenMs, signal);
      }
    } finally {
      this.running--;
    }
    if (error) throw error;
    return {
      toolCalls: toolCalls.map(({ name, arguments: input = {} }, index) => ({
        id: `call_${number}_${index}`,
        name,
        arguments: typeof input === 'string' ? input : JSON.stringify(input),
      })),
      usage: { inputTokens: request.messages.length, outputTokens: tokens.length },
    };
  }

  #wait(ms: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = () => {
        cancel();
        reject(signal.reason);
      };
      const cancel = this.#clock.after(ms, () => {
        signal.removeEventListener('abort', abort);
        resolve();
      });
      signal.addEventListener('abort', abort, { once: true });
    });
  }
}
