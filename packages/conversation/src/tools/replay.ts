import type { Message } from '@trunkline/core';
import { outcomeIn, type ToolOutcome } from './outcome.ts';

/** Holds what a route had said and done for the last question before a move, so that a second run repeats none of it. */
export class Replay {
  readonly question: string;
  readonly #said: string;
  readonly #outcomes: { readonly name: string | undefined; readonly outcome: ToolOutcome }[];

  /** The tool calls with an id in `succeeded` did succeed, whatever their results look like. */
  constructor(history: readonly Message[], succeeded: readonly string[] = []) {
    const at = history.findLastIndex(({ role }) => role === 'user');
    const since = history.slice(at + 1);
    const calls = since.flatMap((message) => (message.role === 'assistant' && message.toolCalls) || []);
    this.question = history[at]?.content ?? '';
    this.#said = since.flatMap(({ role, content }) => (role === 'assistant' ? content : [])).join(' ');
    this.#outcomes = since
      .filter(({ role }) => role === 'tool')
      .map(({ content }, index) => {
        const { id = '', name } = calls[index] ?? {};
        const outcome = outcomeIn(content);
        return { name, outcome: succeeded.includes(id) ? { ...outcome, outcome: 'ok' } : outcome };
      });
  }

  hasSaid(text: string): boolean {
    return this.#said.includes(text);
  }

  takeOutcome(name: string): ToolOutcome | undefined {
    const at = this.#outcomes.findIndex((earlier) => earlier.name === name);
    return at < 0 ? undefined : this.#outcomes.splice(at, 1)[0]?.outcome;
  }
}
