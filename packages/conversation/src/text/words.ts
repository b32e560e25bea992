/** Chinese and Japanese put no spaces between words, so each of their characters counts as one. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}';
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]|(?<=\\p{L})['’](?=\\p{L}))+`, 'gu');

/** The words of a text, without case or punctuation. */
export function wordsOf(text: string): string[] {
  return text.toLowerCase().replaceAll('’', "'").match(WORD) ?? [];
}

export function hasWords(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

export function sameWords(a: string, b: string): boolean {
  return a === b || (wordsOf(a).join(' ') === wordsOf(b).join(' ') && digitMarks(a) === digitMarks(b));
}

/** "1.5" and "1:5" have the same words and differ in meaning. */
function digitMarks(text: string): string {
  return text.match(/(?<=\d)\D(?=\d)/g)?.join('') ?? '';
}

export function letterCount(text: string): number {
  return wordsOf(text).join('').length;
}

export function joinText(first: string, second: string): string {
  return first && second ? `${first} ${second}` : first || second;
}

/** Splits a text after its first `count` words. Punctuation stays with the word before it. */
export function splitAfterWords(text: string, count: number): [string, string] {
  if (count <= 0) return ['', text];
  const next = [...text.matchAll(WORD)][count];
  if (!next) return [text, ''];
  const opening = /(?<=\s)\S*$/.exec(text.slice(0, next.index))?.[0] ?? '';
  const at = next.index - (hasWords(opening) ? 0 : opening.length);
  return [text.slice(0, at).trimEnd(), text.slice(at)];
}

/** The start of a text, up to the gap between words that is nearest to `share` of its letters. */
export function leadingShare(text: string, share: number): string {
  const words = wordsOf(text);
  let letters = share * words.join('').length;
  const count = words.findIndex((word) => {
    letters -= word.length;
    return letters < -word.length / 2;
  });
  return count < 0 ? text : splitAfterWords(text, count)[0];
}
