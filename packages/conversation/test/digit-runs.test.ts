import fc from 'fast-check';
import { isCardNumber } from '../src/privacy/card-number.ts';
import { digitRuns } from '../src/privacy/digit-runs.ts';
import { Sealer } from '../src/privacy/sealer.ts';
import { maskSecretDigits } from '../src/privacy/secret-digits.ts';
import { anyCard, anyStyle, digitsOfLength, STYLES } from './card-support.ts';

/** A run that its form rules out as a card's is in brackets. */
const read = (text) => digitRuns(text).map(({ digits, labelled }) => (labelled ? `(${digits})` : digits));

test.each([
  ['It is 4242-4242, um, 4242 dash 4242.', ['4242424242424242']],
  ['Oh, four two oh seven', ['4207']],
  ['forty-two hundred, four thousand and twelve, triple 5', ['42004012555']],
  ['At five o’clock, the next four digits are ４２４２', ['5', '(4)', '4242']],
  ['$4,500.50 or forty five hundred dollars, 12%', ['(450050)', '(4500)', '(12)']],
  ['4242 4242, 50 dollars', ['42424242', '(50)']],
  ['Code AB4821, call +44 20 7946 0958', ['(4821)', '(442079460958)']],
  ['4.242424242424242', ['(4242424242424242)']],
  ['사이사이에 오육칠팔 다시 하나 둘 삼 사요', ['424256781234']],
  ['번호는일이삼사이고 다음은 오 육 칠 팔이요', ['1234', '5678']],
  ['사이사이요', ['4242']],
  ['사천이백사십이 그리고 사만 오천 원', ['4242', '4', '(5000)']],
  ['오늘 이것을 사고 싶어요. 구매는 일요일', ['4', '1']],
  ['Four to four, two. I want to pay for one.', ['4242', '1']],
  ['Nobody owns a stone tent.', []],
])('%s', (text, runs) => expect(read(text)).toEqual(runs));

test('digits are read back from every way of writing them', () => {
  const groups = fc.array(fc.tuple(digitsOfLength(4), anyStyle), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(groups, fc.constantFrom(', ', ' - ', '. '), (written, separator) => {
      const text = `It is ${written.map(([digits, style]) => STYLES[style](digits)).join(separator)} I think`;
      expect(read(text)).toEqual([written.map(([digits]) => digits).join('')]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('any text gives runs that are in order and hold only digits', () => {
  const piece = fc.constantFrom(
    ...'4 42 oh double hundred thousand and twenty 이 구 십 요 하나 $ . , + a'.split(' '),
    ' ',
  );
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 20 }), (text) => {
      let from = 0;
      for (const { start, end, digits } of digitRuns(text)) {
        expect([start >= from, end > start, /^\d+$/.test(digits)]).toEqual([true, true, true]);
        from = end;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('a card number needs its check digit, a network and one of its lengths', () => {
  fc.assert(
    fc.property(anyCard, fc.integer({ min: 1, max: 9 }), (groups, error) => {
      const number = groups.join('');
      const wrong = number.slice(0, -1) + ((Number(number.at(-1)) + error) % 10);
      expect([isCardNumber(number), isCardNumber(wrong)]).toEqual([true, false]);
    }),
    { seed: 1 },
  );
  // Both pass the Luhn check: a number of no network, and a phone's serial number.
  expect(['1234567890123452', '356938035643809'].map(isCardNumber)).toEqual([false, false]);
});

test('a secret is hidden where it stands whole, in numerals or in words', () => {
  expect(maskSecretDigits('8642, 86 42, eight six four two, 팔육사이; not 18642 or one', ['8642', '1'])).toBe(
    '[secret], [secret], [secret], [secret]; not 18642 or one',
  );
});

test('what is sealed opens with any one of its secrets, and with no other or after damage', () => {
  const sealed = new Sealer(['gateway', 'node a']).seal({ pin: '8642' });
  expect(new Sealer(['gateway', 'node b']).open(sealed)).toEqual({ pin: '8642' });
  expect(new Sealer(['new gateway', 'node a']).open(sealed)).toEqual({ pin: '8642' });
  expect(new Sealer(['other']).open(sealed)).toBeUndefined();
  for (const damaged of ['', '.', sealed.slice(4)]) expect(new Sealer(['gateway']).open(damaged)).toBeUndefined();
  expect(new Sealer(['gateway', 'node a']).seal({ pin: '8642' })).not.toBe(sealed);
});
