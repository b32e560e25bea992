import { matchesOf } from '../text/matches.ts';
import { type NumberToken, otherNumberWords } from './other-number-words.ts';

/** Digits that were written or said together: "4242", "forty-two", "double four" or "사". */
export interface DigitGroup {
  readonly start: number;
  end: number;
  digits: string;
  /** The group is written in words, not in numerals. */
  readonly spelled: boolean;
}

const numbered = (words: string, first: number, step = 1) =>
  words.split(' ').map((word, index) => [word, first + index * step] as const);

const ENGLISH = new Map([
  ...numbered('zero oh o nought', 0, 0),
  ...numbered('one two three four five six seven eight nine ten', 1),
  ...numbered('eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen', 11),
  ...numbered('twenty thirty forty fifty sixty seventy eighty ninety', 20, 10),
]);
/** What STT writes for a digit that it takes for another word. These count only between two digit words. */
const HOMOPHONES = new Map(Object.entries({ won: 1, to: 2, too: 2, for: 4, ate: 8 }));
const VALUES = new Map([
  ...ENGLISH,
  ...HOMOPHONES,
  ...numbered('영 일 이 삼 사 오 육 칠 팔 구', 0),
  ...numbered('공 하나 둘', 0),
  ['륙', 6],
]);
const MULTIPLIERS = new Map(Object.entries({ hundred: 100, thousand: 1000, 십: 10, 백: 100, 천: 1000 }));
const REPEATS = new Map(numbered('double triple quadruple', 2));

const DIGIT_WORD = `\\b(?:${[...ENGLISH].flatMap(([word, value]) => (value < 10 ? word : [])).join('|')})\\b`;
const HOMOPHONE = `(?:${[...HOMOPHONES.keys()].join('|')})(?<=${DIGIT_WORD},? \\w+)(?=,? ${DIGIT_WORD})`;
const KOREAN_WORD = '(?:[공영일이삼사오육륙칠팔구십백천]|하나|둘)';
/**
 * The particles and counters that may follow a Korean number within its word. Before any other syllable, the word is
 * not a number.
 */
const KOREAN_END = '(?![가-힣])|요|에|의|예요|입니|인데|고|랑|라고|번|다시|[은는을를만억원]';
const NUMBER = new RegExp(
  [
    '([0-9０-９०-९]+)',
    `\\b(?<![à-ÿ])(${[...ENGLISH.keys(), ...REPEATS.keys()].join('|')}|hundred|thousand|${HOMOPHONE})\\b(?!['’à-ÿ])`,
    `(?<![가-힣0-9])${KOREAN_WORD}+(?=${KOREAN_END})`,
    `${KOREAN_WORD}{4,}`,
  ].join('|'),
  'gi',
);
const KOREAN_WORDS = new RegExp(KOREAN_WORD, 'g');
/** What may stand between the words of one number, as in "four thousand and twenty-two". */
const WITHIN_NUMBER = /^(?:[ -]?|[ -](?:and|y|e|et)[ -])$/;

export function mayHoldDigits(text: string): boolean {
  return text.search(NUMBER) >= 0 || otherNumberWords(text).length > 0;
}

/** Adds up number words. A word that cannot continue the number before it starts the next group. */
class WordReader {
  readonly groups: DigitGroup[] = [];
  readonly #text: string;
  #sum = 0;
  /** The part that a multiplier would apply to. */
  #last = 0;
  /** Only a smaller value continues the number. */
  #room = 0;
  #multiplier = 0;
  #repeat: { readonly start: number; readonly end: number; readonly times: number } | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  numeral(start: number, numeral: string): void {
    const digits = numeral.normalize('NFKC').replace(/[०-९]/g, (digit) => String('०१२३४५६७८९'.indexOf(digit)));
    this.#room = this.#multiplier = 0;
    this.#begin(start, start + numeral.length, digits, false);
  }

  word(start: number, word: string): void {
    const end = start + word.length;
    const times = REPEATS.get(word);
    if (times) this.#repeat = { start, end, times };
    else this.token({ start, end, multiplier: MULTIPLIERS.get(word), value: VALUES.get(word) ?? 0 });
  }

  token({ start, end, multiplier, value = 0, room = value >= 20 ? 10 : 0 }: NumberToken): void {
    const group = this.groups.at(-1);
    const fits = multiplier ? multiplier < this.#multiplier : value > 0 && value < this.#room;
    const continues = fits && group && WITHIN_NUMBER.test(this.#text.slice(group.end, start));
    if (!continues) [this.#sum, this.#last, this.#multiplier] = [0, 0, Number.POSITIVE_INFINITY];
    if (multiplier) {
      this.#sum += (this.#last || 1) * multiplier;
      this.#last = 0;
      this.#room = this.#multiplier = multiplier;
    } else {
      this.#last += value;
      this.#room = room;
    }
    const digits = String(this.#sum + this.#last);
    if (continues) Object.assign(group, { end, digits });
    else this.#begin(start, end, digits, true);
  }

  /** Takes 이 and 구 back from endings such as 이요 and 이구요, where that leaves whole groups of four. */
  withoutEnding(word: string, start: number): string {
    const ending = /(?<=.)(?:이구|이|구)$/.exec(word)?.[0];
    if (!ending || !/^(?:요|에요|고|랑|라고)/.test(this.#text.slice(start + word.length))) return word;
    let count = word.match(KOREAN_WORDS)?.length ?? 0;
    for (let at = this.groups.length - 1, from = start; from - (this.groups[at]?.end ?? -2) === 1; at--) {
      const group = this.groups[at] as DigitGroup;
      count += group.digits.length;
      from = group.start;
    }
    const spare = /[십백천]/.test(word) ? ending.length : count % 4;
    return spare <= ending.length ? word.slice(0, word.length - spare) : word;
  }

  #begin(start: number, end: number, digits: string, spelled: boolean): void {
    const repeat = this.#repeat?.end === start - 1 && digits.length === 1 ? this.#repeat : undefined;
    this.#repeat = undefined;
    if (repeat) this.#multiplier = 0;
    this.groups.push({ start: repeat?.start ?? start, end, digits: digits.repeat(repeat?.times ?? 1), spelled });
  }
}

/** The numerals in a text, and its number words in the built-in languages, as digits. */
export function digitGroups(text: string): DigitGroup[] {
  const reader = new WordReader(text);
  const others = otherNumberWords(text);
  let next = 0;
  const readOthers = (upTo: number) => {
    for (let token = others[next]; token && token.start <= upTo; token = others[++next]) reader.token(token);
  };
  for (const { 0: found, 1: numeral, 2: english, index } of matchesOf(text, NUMBER)) {
    readOthers(index);
    // "Six" and "zero" are words of other languages too.
    if (index < (others[next - 1]?.end ?? 0)) continue;
    if (numeral) reader.numeral(index, numeral);
    else if (english) reader.word(index, english.toLowerCase());
    else
      for (const word of reader.withoutEnding(found, index).matchAll(KOREAN_WORDS))
        reader.word(index + word.index, word[0]);
  }
  readOthers(text.length);
  return reader.groups;
}
