import { type GenerateReply, Reply } from '../reply/reply.ts';
import type { CallContext } from '../session/context.ts';
import { sameWords } from '../text/words.ts';

/** A caller who pauses often would otherwise cost a request at every pause. */
const MAX_PER_TURN = 3;

/** Preemptive generation: starts a reply on words that are probably the whole turn, and keeps it only if they are. */
export class Speculation {
  readonly #context: CallContext;
  readonly #answer: GenerateReply;
  #reply: Reply | undefined;
  #checkedText = '';
  #count = 0;

  constructor(context: CallContext, answer: GenerateReply) {
    this.#context = context;
    this.#answer = answer;
  }

  discardUnlessFor(text: string): void {
    if (!this.#reply || text === this.#checkedText) return;
    this.#checkedText = text;
    if (!sameWords(this.#reply.question, text)) this.discard();
  }

  start(text: string): void {
    if (this.#reply || this.#count >= MAX_PER_TURN || !this.#context.agent.turnTaking.speculate) return;
    this.#count++;
    this.#checkedText = text;
    this.#reply = new Reply(this.#context, text);
    this.#reply.generate(this.#answer);
  }

  /** Hands over the speculative reply to these words, if there is one that has not failed. */
  take(text: string): Reply | undefined {
    this.discardUnlessFor(text);
    if (this.#reply?.status === 'failed') this.discard();
    const reply = this.#reply;
    this.#reply = undefined;
    this.#count = 0;
    if (reply) this.#context.report({ type: 'speculation', outcome: 'used' });
    return reply;
  }

  discard(): void {
    if (!this.#reply) return;
    this.#reply.abort();
    this.#reply = undefined;
    this.#context.report({ type: 'speculation', outcome: 'discarded' });
  }
}
