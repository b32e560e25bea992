const ONES = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = ['twenty', 'thirty', 'forty', 'fifty'];
const ORDINALS = `first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
  fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`.split(/\s+/);

/**
 * Words that a small STT model hears in place of numbers on a telephone line. Each is read as a number only where one
 * is expected.
 */
const SOUND_ALIKES = new Map(
  Object.entries({
    1: 'won',
    2: 'to too tu do',
    3: 'tree free',
    4: 'for fore far',
    5: 'fine fife hive',
    6: 'sex sick sticks',
    7: 'heaven kevin',
    8: 'ate hate aid',
    9: 'nein mine knowing',
  }).flatMap(([digit, words]) => words.split(' ').map((word) => [word, digit])),
);
const ALIKE = [...SOUND_ALIKES.keys()].join('|');
const IN_A_NUMBERS_PLACE = new RegExp(
  `^(?:${ALIKE})(?= please$|$)|(?<=\\b(?:table for|party of|at) )(?:${ALIKE})(?= at | on | please|$)|\\b(?:${ALIKE})(?= (?:people|of us|o'clock|pm)\\b)`,
  'g',
);

function digitsFor(word: string): string {
  if (ONES.includes(word)) return String(ONES.indexOf(word));
  if (TENS.includes(word)) return String(20 + 10 * TENS.indexOf(word));
  if (word === 'thirtieth') return '30th';
  return ORDINALS.includes(word) ? `${ORDINALS.indexOf(word) + 1}th` : word;
}

/** Lower case words and digits, with one spelling for what transcripts spell in several ways. */
export function normalise(transcript: string): string {
  const words = transcript
    .toLowerCase()
    .replaceAll('’', "'")
    .replace(/\bto[- ](morrow|night|day)\b/g, 'to$1')
    .replace(/(?<![a-z])([ap])[. ]+m\b/g, '$1m')
    .replace(/(?<=\d)(?=[ap]m\b)/g, ' ')
    .replace(/\bo'? ?clock\b/g, "o'clock")
    .replace(/\bseventy m\b/g, 'seven pm')
    .match(/[\p{L}\p{N}']+/gu);
  return (words ?? [])
    .map(digitsFor)
    .join(' ')
    .replace(/\b([2-5])0 ([1-9](?:th)?)\b(?! people| of us| pm)/g, '$1$2')
    .replace(IN_A_NUMBERS_PLACE, (word) => SOUND_ALIKES.get(word) ?? word);
}
