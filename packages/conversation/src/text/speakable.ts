import type { Language } from '../languages/index.ts';
import { hasWords } from './words.ts';

type Rule = readonly [RegExp, string];

/** A sign before a number is not a bullet or a quotation mark, and a list's numbers may be what the caller must press. */
const LINE_MARKERS =
  /^[\s*#]*\n|^(?:\s*\*){3,}\s*$|^\s*(?:(?:#{1,6}|[-*]|[+>](?! +\d)|\[[ x]\])[ \t]+(?!key\b|button\b|버튼|키))+/;
/** Punctuation that belongs to the previous piece, but was written after that piece had gone to the TTS. */
const LEFTOVER = /^(?:[.!?…"'”’»)\]*_]+(?=\s)|[!?…]+|\.{2,})/;

const PICTURES: readonly Rule[] = [
  [/➕/g, '+'],
  [/➖/g, '−'],
  [/✖/g, '×'],
  [/➗/g, '÷'],
  [/🔟/gu, '10'],
  [/[©®™]|\ufe0f|\u20e3|\u200b|\ufeff|\p{Cs}/gu, ''],
  // A joiner shapes letters in Indic scripts; anywhere else it is what an emoji left behind.
  [/(?<![\p{L}\p{M}])\u200d/gu, ''],
  // The replacement is a space, so that the words or numbers on either side stay apart. A rating keeps its star.
  [
    /(?:(?!\p{L}|(?<=\d ?)[⭐★])[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}•‣\u2500-\u25ff]|ℹ)+/gu,
    ' ',
  ],
];

const MARKDOWN: readonly Rule[] = [
  [/&amp;/g, '&'],
  [/&lt;/g, '<'],
  [/&gt;/g, '>'],
  [/&nbsp;/g, ' '],
  [/<?\bhttps?:\/\/([^\s>]*)>?|<(?:mailto:)?([\w.+-]+@[\w.-]+)>/g, '$1$2'],
  [/\\(?:text|boxed)\{([^{}]*)\}/g, '$1'],
  [/\\frac\{([^{}]*)\}\{([^{}]*)\}/g, '$1/$2'],
  [/\\(?:times|cdot)\b/g, '×'],
  [/\\[()[\]]|\\(?=[*#_$%.-])|~~/g, ''],
  // Emphasis neither starts nor ends inside a word or a number, where the same marks are a code's or a name's.
  [/(?<![A-Za-z\d*])\*\*([*#]|\*?[^\s*](?:[^*]|\*(?!\*))*?)(?<!\s)\*\*(?![\d*])/g, '$1'],
  [/(?<![A-Za-z\d*])\*(?![\s*#])([^*]+)(?<![\s`"'(])\*(?![A-Za-z\d#*])/g, '$1'],
  [/(?<![A-Za-z\d_])(__?)(?![\s_])((?:[^_]|(?<![\s_])_(?!_))+?)(?<![\s_])\1(?![A-Za-z\d_@])/g, '$2'],
  [/(?<=^\s*\|.*)\||\s\|\s/g, ', '],
  [/^\s*\||(?:\s\||, )\s*$/g, ''],
  [/-{3,}|={3,}|_{3,}/g, ' '],
];

const STARS: readonly Rule[] = [
  // What is left of emphasis that began or ends in another piece.
  [/(?<![\d*#])\*{2,}(?![*#]|\d[\d*]*#)|(?<![\w*#])\*{2,3}(?=\d+(?![\d*#]))|(?<=\d)\*{2,}(?![\d*#])/g, ''],
  [/(?<![\w*#])\*(?=[A-Za-z])|(?<=[\p{L}\p{M}]{2}[.!?:,。]?|\d[.!?:,。])\*(?![\p{L}\d#*])/gu, ''],
  [/(?<=[\d)]) \* (?=[\d(])| \* (?=[$€£]|.*=)| \* (?<==.*)|(?<=\b[a-z]) \* (?=[a-z\d]\b)/g, ' × '],
  [/(?<![*#]\d*)(?<=[\d)])\*(?=[\d(])(?![\d*]*#)/g, ' × '],
  [/(?<![*#]\d*)(?<=\d)\*\*(?=\d)(?![\d*]*#)/g, '^'],
];

const SPACING: readonly Rule[] = [
  [/`/g, ''],
  [/[\s\p{Cc}]+/gu, ' '],
  [/ (?=[.,](?: |$)|,,)/g, ''],
];

/** Digits with the keys * and #, or those keys alone. In C# and #5 the sign is not a key, and in a*b neither. */
const KEYS = /(?<![A-Za-z\d*#])(?:(["'])([*#])\1|(?!#\d+(?![\d*#]))\d*[*#][\d*#]*(?![A-Za-z\d*#]))/g;

function apply(rules: readonly Rule[], text: string): string {
  return rules.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement), text);
}

/** Voices skip * and #, and would read the 72 of *72 as seventy-two. */
function nameKeys(text: string, { keyNames }: Language): string {
  if (!keyNames) return text;
  return text.replace(KEYS, (written, _quote, quoted?: string) => {
    const keys = quoted ?? written;
    // Any other digits stay together, so that a card number before a # can still be recognised and masked.
    const parts = keys.match(/\d{5,}|./g) ?? [];
    return parts.map((part) => (part === '*' ? keyNames.star : part === '#' ? keyNames.hash : part)).join(' ');
  });
}

/** Strips Markdown and pictures from a piece of text. Empty when nothing in it can be spoken. */
export function speakable(piece: string, language: Language, startsLine: boolean): string {
  const body = piece.replace(startsLine ? LINE_MARKERS : LEFTOVER, '');
  const plain = apply(STARS, apply(MARKDOWN, apply(PICTURES, body)));
  const text = apply(SPACING, nameKeys(plain, language));
  return hasWords(text) ? text.trim() : '';
}
