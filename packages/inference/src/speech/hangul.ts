const ONSETS = [...'ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ'];
const VOWELS = [...'ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ'];
const CODAS =
  ',ㄱ,ㄲ,ㄱㅅ,ㄴ,ㄴㅈ,ㄴㅎ,ㄷ,ㄹ,ㄹㄱ,ㄹㅁ,ㄹㅂ,ㄹㅅ,ㄹㅌ,ㄹㅍ,ㄹㅎ,ㅁ,ㅂ,ㅂㅅ,ㅅ,ㅆ,ㅇ,ㅈ,ㅊ,ㅋ,ㅌ,ㅍ,ㅎ'.split(',');
const FIRST_SYLLABLE = 0xac00;

/** Only seven consonants can close a syllable. */
const CLOSED_AS = tableOf(
  'ㄲ ㄱ,ㅋ ㄱ,ㄱㅅ ㄱ,ㄹㄱ ㄱ,ㄴㅈ ㄴ,ㄴㅎ ㄴ,ㄹㅁ ㅁ,ㄹㅂ ㄹ,ㄹㅅ ㄹ,ㄹㅌ ㄹ,ㄹㅎ ㄹ,ㄹㅍ ㅂ,ㅂㅅ ㅂ,ㅍ ㅂ,ㅅ ㄷ,ㅆ ㄷ,ㅈ ㄷ,ㅊ ㄷ,ㅌ ㄷ,ㅎ ㄷ',
);
const ASPIRATED = tableOf('ㄱ ㅋ,ㄷ ㅌ,ㅂ ㅍ,ㅈ ㅊ');
const NASAL = tableOf('ㄱ ㅇ,ㄷ ㄴ,ㅂ ㅁ');
const PALATAL = tableOf('ㄷ ㅈ,ㅌ ㅊ');

export interface Syllable {
  /** Empty before a bare vowel. */
  onset: string;
  readonly vowel: string;
  coda: string;
}

/** From pairs such as `a b,c d`. */
export function tableOf(pairs: string): ReadonlyMap<string, string> {
  return new Map(pairs.split(/,\s*/).map((pair) => pair.split(' ') as [string, string]));
}

function decompose(block: string): Syllable {
  const index = block.charCodeAt(0) - FIRST_SYLLABLE;
  return {
    onset: (ONSETS[Math.floor(index / CODAS.length / VOWELS.length)] as string).replace('ㅇ', ''),
    vowel: VOWELS[Math.floor(index / CODAS.length) % VOWELS.length] as string,
    coda: CODAS[index % CODAS.length] as string,
  };
}

/** Moves a final consonant on to the next syllable, where a vowel or an ㅎ takes it. */
function link(left: Syllable, right: Syllable): void {
  if (left.coda.endsWith('ㅎ')) {
    left.coda = left.coda.slice(0, -1) || (right.onset === 'ㄴ' ? 'ㄴ' : '');
    right.onset = ASPIRATED.get(right.onset) ?? right.onset;
  }
  const last = left.coda.slice(-1);
  const aspirated = right.onset === 'ㅎ' && (ASPIRATED.get(last) ?? ASPIRATED.get(CLOSED_AS.get(last) ?? ''));
  const moved = aspirated || (right.onset === '' && last !== 'ㅇ' && last);
  if (!moved) return;
  left.coda = left.coda.slice(0, -1);
  right.onset = (right.vowel === 'ㅣ' && PALATAL.get(moved)) || moved;
}

function assimilate(left: Syllable, right: Syllable): void {
  if (['ㄴㄹ', 'ㄹㄴ'].includes(left.coda + right.onset)) left.coda = right.onset = 'ㄹ';
  if (right.onset === 'ㄹ' && left.coda && left.coda !== 'ㄹ') right.onset = 'ㄴ';
  if (right.onset === 'ㄴ' || right.onset === 'ㅁ') left.coda = NASAL.get(left.coda) ?? left.coda;
}

/** A word of Hangul as it is said, by the regular sound changes. Tensing, and what depends on meaning, are left out. */
export function pronounce(word: string): Syllable[] {
  const syllables = [...word].map(decompose);
  for (const [index, left] of syllables.entries()) {
    const right = syllables[index + 1];
    if (right) link(left, right);
    left.coda = CLOSED_AS.get(left.coda) ?? left.coda;
    if (right) assimilate(left, right);
  }
  return syllables;
}
