import type { LlmProvider } from '@trunkline/core';
import type { Reply } from '../reply/reply.ts';
import { HiddenTextFilter } from '../text/hidden-text.ts';
import { hasWords } from '../text/words.ts';

/** LLMs whose last reply began with reasoning that only a closing tag marked. Their next one will too. */
const reasoningFirst = new WeakSet<LlmProvider>();

/** Writes into a reply the part of one request's text that the model meant for the caller. */
export class ReplyWriter {
  /** Words have gone to the reply. */
  spoke = false;
  readonly #reply: Reply;
  readonly #llm: LlmProvider;
  readonly #filter: HiddenTextFilter;
  /** Text that is taken for reasoning until a closing tag confirms that, or the end of the reply disproves it. */
  #withheld: string | undefined;

  constructor(reply: Reply, llm: LlmProvider, toolNames: ReadonlySet<string>, urgentWords?: RegExp) {
    this.#reply = reply;
    this.#llm = llm;
    this.#withheld = reasoningFirst.has(llm) ? '' : undefined;
    this.#filter = new HiddenTextFilter({ toolNames, urgentWords, wasReasoning: () => this.#retract() });
  }

  write(token: string): void {
    this.#pass(this.#filter.write(token));
  }

  end(): void {
    this.#pass(this.#filter.end());
    if (!this.#withheld || !hasWords(this.#withheld)) return;
    const text = this.#withheld;
    this.#withheld = undefined;
    reasoningFirst.delete(this.#llm);
    this.#pass(text);
  }

  /** Writes to the reply even if no text is shown, since the reply times the first token. */
  #pass(text: string): void {
    const shown = this.#withheld === undefined ? text : '';
    if (this.#withheld !== undefined) this.#withheld += text;
    this.spoke ||= hasWords(shown);
    this.#reply.write(shown);
  }

  #retract(): void {
    if (this.spoke) {
      reasoningFirst.add(this.#llm);
      this.#reply.retract();
    }
    this.spoke = false;
    this.#withheld = undefined;
  }
}
