import { pronounce, type Syllable, tableOf } from './hangul.ts';

const ONSETS =
  tableOf(`ㄱ ɡ, ㄲ k, ㄴ n, ㄷ d, ㄸ t, ㄹ ɾ, ㅁ m, ㅂ b, ㅃ p, ㅅ s, ㅆ s, ㅈ ʥ, ㅉ ʨ, ㅊ ʨʰ, ㅋ kʰ, ㅌ tʰ,
  ㅍ pʰ, ㅎ h`);
/** How these consonants sound at the start of a word. They are voiced only inside a word. */
const FIRST_ONSETS = tableOf('ㄱ k, ㄷ t, ㅂ p, ㅈ ʨ');
const VOWELS =
  tableOf(`ㅏ a, ㅐ ɛ, ㅑ ja, ㅒ jɛ, ㅓ ʌ, ㅔ e, ㅕ jʌ, ㅖ je, ㅗ o, ㅘ wa, ㅙ wɛ, ㅚ we, ㅛ jo, ㅜ u, ㅝ wʌ,
  ㅞ we, ㅟ wi, ㅠ ju, ㅡ ɯ, ㅢ ɯi, ㅣ i`);
const CODAS = tableOf('ㄱ k, ㄴ n, ㄷ t, ㄹ l, ㅁ m, ㅂ p, ㅇ ŋ');
const LETTER_NAMES =
  '에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 엔 오 피 큐 알 에스 티 유 브이 더블유 엑스 와이 제트'.split(
    ' ',
  );

function ipaOf({ onset, vowel, coda }: Syllable, index: number, word: readonly Syllable[]): string {
  const sound = (vowel === 'ㅢ' && onset ? 'i' : VOWELS.get(vowel)) as string;
  let consonant = (index === 0 ? FIRST_ONSETS.get(onset) : undefined) ?? ONSETS.get(onset) ?? '';
  if (consonant === 's' && /^(?:j|w?i)/.test(sound)) consonant = 'ɕ';
  if (onset === 'ㄹ' && word[index - 1]?.coda === 'ㄹ') consonant = 'l';
  // Korean has no stress, but the model expects one in every word.
  return consonant + (index === 0 ? sound.replace(/^[jw]?/, '$&ˈ') : sound) + (CODAS.get(coda) ?? '');
}

/** The IPA of Korean text, with the marks that shape its melody. Latin letters are read by their names. */
export function koreanIpa(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/[a-z]/gi, (letter) => `${LETTER_NAMES[Number.parseInt(letter, 36) - 10]} `)
    .replace(/[^가-힣,.!?]+/g, ' ')
    .replace(/[가-힣]+/g, (word) => pronounce(word).map(ipaOf).join(''))
    .trim();
}
