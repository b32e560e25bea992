import type { Phrases } from '../settings.ts';

/** What the conversation knows of one language. Word lists hold words as `wordsOf` gives them. */
export interface Language {
  readonly phrases: Phrases;
  /** What a listener says to show attention. An entry may have several words. */
  readonly backChannels: readonly string[];
  /** Whole turns that are complete however they are punctuated. */
  readonly shortAnswers: ReadonlySet<string>;
  /** Matches words, joined by spaces, that no sentence ends with. */
  readonly unfinished: RegExp;
  /** Matches words, joined by spaces, whose grammar ends a sentence. */
  readonly finished?: RegExp;
  /** Matches words, joined by spaces, the last of which a speaker may pause before. */
  readonly newPhrase?: RegExp;
  /** How many digits a word stands for when a number is dictated. */
  digitsIn(word: string): number;
  /** Their full stop ends no sentence. Lower case, without the last full stop. */
  readonly abbreviations: ReadonlySet<string>;
  /** The usual pace of speech, for voices that do not time their words. */
  readonly lettersPerSecond: number;
  /** Puts words for * and # where they are the telephone's keys, since they would be taken for markup. */
  nameKeys(text: string): string;
  /** Writes out the numbers and signs that voices misread. */
  spellOut(text: string): string;
}

export function setOf(list: string): ReadonlySet<string> {
  return new Set(list.split(/,\s*/));
}

/** A pattern for text that ends in one of the comma-separated entries. */
export function endingIn(list: string): string {
  return `(?:^| )(?:${[...setOf(list)].join('|')})$`;
}
