import { frenchNumberWords } from '../languages/french/numbers.ts';
import { germanNumberWords } from '../languages/german/numbers.ts';
import { hindiNumberWords } from '../languages/hindi/numbers.ts';
import { italianNumberWords } from '../languages/italian/numbers.ts';
import { japaneseNumberWords } from '../languages/japanese/numbers.ts';
import type { NumberWord, NumberWords } from '../languages/number-words.ts';
import { portugueseNumberWords } from '../languages/portuguese/numbers.ts';
import { spanishNumberWords } from '../languages/spanish/numbers.ts';
import { literalPattern } from '../text/literal-pattern.ts';
import { matchesOf } from '../text/matches.ts';

/** A number word in a text. It either has a value, or multiplies what stands before it. */
export interface NumberToken extends Partial<NumberWord> {
  readonly start: number;
  readonly end: number;
  readonly multiplier?: number | undefined;
}

// Snapshots and records are masked without an agent, and a caller may change language, so every text is searched for
// the number words of all these languages. No word has different values in two of them.
const SPACED = [
  spanishNumberWords,
  portugueseNumberWords,
  frenchNumberWords,
  germanNumberWords,
  italianNumberWords,
  hindiNumberWords,
];
const ALL = [...SPACED, japaneseNumberWords];
const VALUES = new Map(ALL.flatMap(({ values }) => [...values]));
const MULTIPLIERS = new Map(ALL.flatMap(({ multipliers }) => Object.entries(multipliers)));
const AMBIGUOUS = new Set([...ALL.flatMap(({ ambiguous = [] }) => ambiguous), 'due', 'otto']);

const wordsOf = ({ values, multipliers }: NumberWords) => [...values.keys(), ...Object.keys(multipliers)];
const SPACED_WORDS = SPACED.flatMap(
  (each) => `(?:${literalPattern(wordsOf(each))})${each.compounds ? '{1,6}' : ''}`,
).join('|');
const JAPANESE_WORD = `(?:${literalPattern(wordsOf(japaneseNumberWords))})`;
/** One Japanese numeral alone is more often part of a word, and so are two in kana. */
const JAPANESE_NUMBER = `${JAPANESE_WORD}(?:[ 、]?${JAPANESE_WORD}){2,}|[〇一二三四五六七八九十百千]{2}`;
const NUMBER = new RegExp(`(?<![\\p{L}\\p{M}])(?:${SPACED_WORDS})(?![\\p{L}\\p{M}'’])|${JAPANESE_NUMBER}`, 'gu');
/** Each language's own words part its compounds. The look-ahead parts the Italian "centotto" before its o. */
const PARTS = ALL.filter(({ compounds }) => compounds).map(
  (each) => new RegExp(`[ 、]?(${literalPattern(wordsOf(each))})(?!tt)`, 'guy'),
);
const WITHIN_RUN = /^(?:[\s,.-]{0,3}|[ -](?:y|e|et)[ -])$/;
/** Words such as "um" and "cents" are numbers only beside a sure one, or in a run of this many. */
const MIN_AMBIGUOUS_RUN = 4;

function tokensOf(word: string, start: number): NumberToken[] {
  const token = (part: string, end: number) => ({
    start: end - part.length,
    end,
    multiplier: MULTIPLIERS.get(part),
    ...VALUES.get(part),
  });
  if (VALUES.has(word) || MULTIPLIERS.has(word)) return [token(word, start + word.length)];
  const readings = PARTS.map((pattern) => [...word.matchAll(pattern)]);
  const parts = readings.find((all) => all.map(([part]) => part).join('') === word) ?? [];
  return parts.map(({ 0: spaced, 1: part = '', index }) => token(part, start + index + spaced.length));
}

/** The number words in a text, in the built-in languages other than English and Korean. */
export function otherNumberWords(text: string): NumberToken[] {
  // This İ is the only letter whose lower case is longer, which would shift the positions.
  const lower = text.replaceAll('İ', 'I').toLowerCase();
  const runs: RegExpExecArray[][] = [];
  let end = Number.NEGATIVE_INFINITY;
  for (const match of matchesOf(lower, NUMBER)) {
    if (end < 0 || !WITHIN_RUN.test(lower.slice(end, match.index))) runs.push([]);
    runs.at(-1)?.push(match);
    end = match.index + match[0].length;
  }
  return runs
    .filter((run) => run.length >= MIN_AMBIGUOUS_RUN || run.some(([word]) => !AMBIGUOUS.has(word)))
    .flat()
    .flatMap(({ 0: word, index }) => tokensOf(word, index));
}
