import { hasWords } from './words.ts';

const RULES: readonly (readonly [RegExp, string])[] = [
  [/<\|[^<>]*\|>|<\/?[a-z][\w:-]*(?:\s[^<>]*)?\/?>/gi, ' '],
  [/!?\[([^[\]]*)\]\([^()\s]*\)/g, '$1'],
  [/\[\^?\d+\]/g, ''],
  [/https?:\/\/(?:www\.)?([\w-]+(?:\.[\w-]+)*)(?:[^\s]*[^\s.,!?)])?/g, '$1'],
  [/^\s*(?:(?:#{1,6}|[-+*•·‣◦>]|\d{1,2}[.)]|\[[ x]\])\s+)+/, ''],
  [/(?<=\d) ?\* ?(?=\d)/g, ' × '],
  [/^\s*\||\|\s*$/g, ''],
  [/\s*\|\s*/g, ', '],
  [/[*`]|~~|#(?!\d)|[©®™]/g, ''],
  [/[_•[\]{}\\]|-{3,}|={3,}|[\u2190-\u21ff\u2500-\u25ff]/g, ' '],
  [/\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|\ufe0f|\u20e3|\u200b|\ufeff|\p{Cs}/gu, ''],
  // A joiner shapes letters in Indic scripts; anywhere else it is what an emoji left behind.
  [/(?<![\p{L}\p{M}])\u200d/gu, ''],
  [/[\s\p{Cc}]+/gu, ' '],
  [/ (?=[.,](?: |$))/g, ''],
];

/** Strips markup and pictures from a sentence. Empty when nothing in it can be spoken. */
export function speakable(sentence: string): string {
  let text = sentence;
  for (const [pattern, replacement] of RULES) text = text.replace(pattern, replacement);
  return hasWords(text) ? text.trim() : '';
}
