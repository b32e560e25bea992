import { hasWords, joinText, splitAfterWords, wordsOf } from '../text/words.ts';

/** A longer turn is ended at once, and what passes this in a single transcript is dropped. */
export const MAX_TURN_CHARACTERS = 4000;

/** The words of the caller's turn so far. */
export class TurnWords {
  text = '';
  finals = '';
  interim = '';
  /** Words that were answered as an interim transcript, and that the final one will repeat. */
  #answered = 0;
  #pinned = '';

  /** Cuts from a transcript what has been answered already. */
  fresh(text: string, final: boolean): string {
    const [, rest] = splitAfterWords(text.trim(), this.#answered);
    if (final) this.#answered = 0;
    return rest;
  }

  add(text: string, final: boolean): void {
    const words = hasWords(text) ? text : '';
    if (final) this.finals = joinText(this.finals, words).slice(0, MAX_TURN_CHARACTERS);
    this.interim = final ? '' : words;
    this.text = joinText(this.finals, this.interim).slice(0, MAX_TURN_CHARACTERS) || this.#pinned;
  }

  /** These words stopped a reply, so they need an answer even if the service takes them back. */
  pin(): void {
    this.#pinned = this.text;
  }

  /** A new stream starts on the same audio. */
  restart(): void {
    this.#answered = 0;
    this.add('', false);
  }

  take(): string {
    const { text } = this;
    this.#answered += wordsOf(this.interim).length;
    this.text = this.finals = this.interim = this.#pinned = '';
    return text;
  }
}
