import type { Language } from '../languages/index.ts';
import { splitAfterWords, wordsOf } from '../text/words.ts';
import type { Question } from './expectation.ts';

/** Until they are final, this many words may be the start of "Mary Smith speaking". */
const OPEN_HELLO_WORDS = 4;

/** Each list's entries as words. */
const prepared = new WeakMap<readonly string[], string[]>();

function phrasesOf(list: readonly string[]): string[] {
  const phrases = prepared.get(list) ?? list.map((phrase) => `${wordsOf(phrase).join(' ')} `);
  prepared.set(list, phrases);
  return phrases;
}

/** Says whether a text holds nothing but entries of the lists. An interim transcript may end halfway through one. */
export function consistsOf(text: string, lists: readonly (readonly string[] | undefined)[], interim = false): boolean {
  const phrases = lists.map((list) => (list ? phrasesOf(list) : []));
  let rest = `${wordsOf(text).join(' ')} `;
  while (rest.length > 1) {
    let longest = 0;
    for (const list of phrases)
      for (const phrase of list) if (phrase.length > longest && rest.startsWith(phrase)) longest = phrase.length;
    if (longest === 0) return interim && phrases.some((list) => list.some((phrase) => phrase.startsWith(rest)));
    rest = rest.slice(longest);
  }
  return true;
}

function contains(text: string, lists: readonly (readonly string[] | undefined)[]): boolean {
  const words = ` ${wordsOf(text).join(' ')} `;
  return lists.some((list) => list && phrasesOf(list).some((phrase) => words.includes(` ${phrase}`)));
}

/** Says whether a text is a yes or a no, with nothing beside it but back-channels: "Oh yes, thanks." */
export function isYesOrNo(text: string, { turnTaking: { yes, no, backChannels } }: Language): boolean {
  return consistsOf(text, [yes, no, backChannels]) && contains(text, [yes, no]);
}

/** Says whether words that could pass for a back-channel answer a question, as "right" does "Left or right?" */
export function answersQuestion(text: string, { kind, text: asked = '' }: Question, language: Language): boolean {
  if (kind === 'yesNo' && isYesOrNo(text, language)) return true;
  if (kind && kind !== 'yesNo') return false;
  return contains(text, [language.turnTaking.praise]) || contains(asked, [[text]]);
}

/**
 * Says whether a text is only a hello, or is too short yet to tell. Only someone who `pickedUp` may add their name,
 * because no pattern can tell "It's Mary" from a caller's "It's broken".
 */
export function isHello(text: string, { turnTaking }: Language, { interim = false, pickedUp = false }): boolean {
  const { hello, introduction } = turnTaking;
  if (!hello) return false;
  const words = wordsOf(text);
  const patterns = pickedUp ? [hello, introduction] : [hello];
  return patterns.some((pattern) => pattern?.test(words.join(' '))) || (interim && words.length <= OPEN_HELLO_WORDS);
}

/** Drops the start of a transcript if at least `minWords` of it repeat, in order, what the agent said. */
export function withoutEcho(text: string, agentText: string, minWords: number): string {
  const heard = wordsOf(text);
  const said = wordsOf(agentText);
  let longest = 0;
  for (let from = 0; from < said.length; from++) {
    let length = 0;
    while (length < heard.length && heard[length] === said[from + length]) length++;
    longest = Math.max(longest, length);
  }
  return longest >= minWords ? splitAfterWords(text, longest)[1] : text;
}

/** Says whether a transcript is too unlike what the agent said to be even a misheard echo of it. */
export function standsOut(text: string, agentText: string): boolean {
  const heard = wordsOf(text);
  const said = new Set(wordsOf(agentText));
  return heard.length >= 2 && heard.filter((word) => said.has(word)).length < heard.length / 3;
}
