import fc from 'fast-check';

const ENGLISH = 'zero one two three four five six seven eight nine'.split(' ');
const TEENS = 'ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(' ');
const TENS = ',,twenty,thirty,forty,fifty,sixty,seventy,eighty,ninety'.split(',');
const KOREAN = '공일이삼사오육칠팔구';

function pairInWords([tens, ones]) {
  if (ones === undefined) return ENGLISH[tens];
  if (tens === '0') return `oh ${ENGLISH[ones]}`;
  if (tens === '1') return TEENS[ones];
  return ones === '0' ? `${TENS[tens]},` : `${TENS[tens]}-${ENGLISH[ones]}`;
}

/** The ways in which STT services and models write a group of digits. */
export const STYLES = {
  numerals: (digits) => digits,
  spaced: (digits) => [...digits].join(' '),
  words: (digits) => [...digits].map((digit) => ENGLISH[digit]).join(' '),
  doubles: (digits) =>
    digits
      .replace(/(\d)\1|(\d)/g, (_, twice, once) => (twice ? `double ${ENGLISH[twice]} ` : `${ENGLISH[once]} `))
      .trim(),
  pairs: (digits) => digits.match(/\d\d?/g).map(pairInWords).join(' '),
  korean: (digits) => [...digits].map((digit) => KOREAN[digit]).join(''),
  koreanSpaced: (digits) => [...digits].map((digit) => KOREAN[digit]).join(' '),
};

export const anyStyle = fc.constantFrom(...Object.keys(STYLES));
export const digitsOfLength = (length) =>
  fc.string({ unit: fc.constantFrom(...'0123456789'), minLength: length, maxLength: length });

function withCheckDigit(body) {
  const sum = [...body].reverse().reduce((total, digit, place) => {
    const doubled = place % 2 === 0 ? 2 * digit : Number(digit);
    return total + Math.floor(doubled / 10) + (doubled % 10);
  }, 0);
  return body + ((10 - (sum % 10)) % 10);
}

/** A valid card number, in the groups that are printed on it. */
export const anyCard = fc
  .tuple(fc.constantFrom('4', '51', '55', '2221', '37', '34', '6011', '3528', '62', '9410'), digitsOfLength(15))
  .map(([prefix, rest]) => {
    const amex = /^3[47]/.test(prefix);
    const number = withCheckDigit((prefix + rest).slice(0, amex ? 14 : 15));
    return amex ? [number.slice(0, 4), number.slice(4, 10), number.slice(10)] : number.match(/\d{4}/g);
  });
