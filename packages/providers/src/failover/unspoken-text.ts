import type { TimedWord } from '@trunkline/core';

/** The assumed pace is slow, so that an estimate repeats a word rather than skips one. */
const MS_PER_CHARACTER = 75;
/** A Hangul or Han character is a whole syllable. */
const SYLLABLE = /[\p{Script=Hangul}\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const MS_PER_SYLLABLE = 200;

/** The part of `text` that `audioMs` of speech has not reached, starting at a whole word. */
export function unspoken(text: string, words: readonly TimedWord[], audioMs: number): string {
  const timed = afterTimedWords(text, words, audioMs);
  if (timed.certain) return text.slice(timed.index).trim();
  // Word times may lag behind the audio or be missing, so the rest is estimated from the length of each word.
  let { index, endMs } = timed;
  for (const { 0: word } of text
    .slice(index)
    .matchAll(/\s*(?:[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]\p{P}*|\S+)/gu)) {
    for (const character of word) endMs += SYLLABLE.test(character) ? MS_PER_SYLLABLE : MS_PER_CHARACTER;
    if (endMs > audioMs) break;
    index += word.length;
  }
  return text.slice(index).trim();
}

function afterTimedWords(text: string, words: readonly TimedWord[], audioMs: number) {
  let index = 0;
  let endMs = 0;
  for (const word of words) {
    const rest = text.slice(index);
    // A service may spell a word its own way, as with a number.
    if (!rest.trimStart().startsWith(word.text)) break;
    if (word.endMs > audioMs) return { index, endMs, certain: true };
    index += rest.indexOf(word.text) + word.text.length;
    index += /^\p{P}*/u.exec(text.slice(index))?.[0].length ?? 0;
    endMs = word.endMs;
  }
  return { index, endMs, certain: false };
}
