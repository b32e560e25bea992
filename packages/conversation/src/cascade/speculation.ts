import type { Parts } from '../dialogue/parts.ts';
import { LiveReply } from '../reply/reply.ts';
import type { ReplyGenerator } from '../session/context.ts';
import { sameWords } from '../text/words.ts';

/** A caller who pauses often would otherwise cost a request at every pause. */
const MAX_GUESSES_A_TURN = 3;

/** Starts a reply on words that are probably the whole turn, and keeps it only if they are. */
export class Guesses {
  readonly #parts: Parts;
  readonly #answer: ReplyGenerator;
  #reply: LiveReply | undefined;
  #checkedText = '';
  #count = 0;

  constructor(parts: Parts, answer: ReplyGenerator) {
    this.#parts = parts;
    this.#answer = answer;
  }

  /** Drops the guess if the words have changed. */
  check(text: string): void {
    if (!this.#reply || text === this.#checkedText) return;
    this.#checkedText = text;
    if (!sameWords(this.#reply.question, text)) this.discard();
  }

  start(text: string): void {
    if (this.#reply || this.#count >= MAX_GUESSES_A_TURN || !this.#parts.agent.turnTaking.speculate) return;
    this.#count++;
    this.#checkedText = text;
    this.#reply = new LiveReply(this.#parts, text);
    this.#reply.run(this.#answer);
  }

  /** The guess at these words, if there is one that has not failed. */
  take(text: string): LiveReply | undefined {
    this.check(text);
    if (this.#reply?.failure) this.discard();
    const reply = this.#reply;
    this.#reply = undefined;
    this.#count = 0;
    if (reply) this.#parts.host.report({ type: 'speculation', outcome: 'used' });
    return reply;
  }

  discard(): void {
    if (!this.#reply) return;
    this.#reply.abort();
    this.#reply = undefined;
    this.#parts.host.report({ type: 'speculation', outcome: 'discarded' });
  }
}
