import { splitAfterWords, wordsOf } from '../text/words.ts';

/** Says whether a text holds nothing but back-channels, such as "mm-hm". An interim transcript may end halfway through one. */
export function isBackChannel(text: string, backChannels: readonly string[], interim: boolean): boolean {
  const phrases = backChannels.map((phrase) => `${wordsOf(phrase).join(' ')} `).sort((a, b) => b.length - a.length);
  let rest = `${wordsOf(text).join(' ')} `;
  while (rest.length > 1) {
    const phrase = phrases.find((candidate) => rest.startsWith(candidate));
    if (!phrase) return interim && phrases.some((candidate) => candidate.startsWith(rest));
    rest = rest.slice(phrase.length);
  }
  return true;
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
