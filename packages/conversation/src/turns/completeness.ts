import type { Language } from '../languages/index.ts';
import { wordsOf } from '../text/words.ts';

export type Completeness = 'finished' | 'unsure' | 'unfinished';

/** A run of digits this long is a number being dictated, not a count. */
const MIN_DICTATED_DIGITS = 3;

function trailingDigits(words: readonly string[], language: Language): number {
  let digits = 0;
  for (const word of words.toReversed()) {
    const count = /^\d+$/.test(word) ? word.length : language.digitsIn(word);
    if (count === 0) break;
    digits += count;
  }
  return digits;
}

/** Judges from the words alone whether the caller has said all that they meant to. */
export function completenessOf(text: string, language: Language): Completeness {
  const words = wordsOf(text);
  const joined = words.join(' ');
  if (/[?？؟]$/.test(text) || (language.shortAnswers.has(joined) && !text.endsWith(','))) return 'finished';
  // Services put a full stop after anything, so the words are asked first.
  const timeOrPrice = /\d[:.]\d\d\W*$|[$€£₩][\d,.]+$/.test(text);
  if (!timeOrPrice && trailingDigits(words, language) >= MIN_DICTATED_DIGITS) return 'unfinished';
  if (language.unfinished.test(joined) || /(?:[,、，—-]|\.\.\.|…)$/.test(text)) return 'unfinished';
  return /[.!。！।۔]$/.test(text) || language.finished?.test(joined) ? 'finished' : 'unsure';
}
