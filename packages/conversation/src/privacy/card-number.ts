export const CARD_DIGITS = { min: 13, max: 19 };

/** The first digits that each network's numbers have (ISO/IEC 7812), and the lengths that it issues. */
const NETWORKS: readonly (readonly [prefix: RegExp, lengths: readonly number[]])[] = [
  [/^4/, [13, 16, 19]], // Visa
  [/^(?:5|2[2-7])/, [16]], // Mastercard, Maestro, Mir
  [/^3[47]/, [15]], // American Express
  [/^3[0689]/, [14, 16]], // Diners Club
  [/^35/, [16, 19]], // JCB
  [/^6/, [16, 19]], // Discover, UnionPay, Maestro, RuPay
  [/^(?:8[12]|9[47])/, [16]], // RuPay, and national networks such as Korea's
];

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

export function mayStartCardNumber(digits: string): boolean {
  return NETWORKS.some(([prefix]) => prefix.test(digits));
}

export function isCardNumber(digits: string): boolean {
  return (
    NETWORKS.some(([prefix, lengths]) => lengths.includes(digits.length) && prefix.test(digits)) && passesLuhn(digits)
  );
}

/**
 * The card number that these groups start with, if any. An expiry date may follow it. Each length that is tried passes
 * the Luhn check by chance one time in ten, so the rare lengths count only where the groups end with them.
 */
export function leadingCardNumber(groups: readonly string[]): string | undefined {
  let digits = '';
  for (const [index, group] of groups.entries()) {
    digits += group;
    if (digits.length > CARD_DIGITS.max) break;
    const usual = digits.length === 15 || digits.length === 16;
    if ((usual || index === groups.length - 1) && isCardNumber(digits)) return digits;
  }
  return undefined;
}

/** A card number among the groups of one run. Except at the run's start, it must begin with a group of four or more. */
export function cardNumberIn(groups: readonly string[]): string | undefined {
  for (const [index, group] of groups.entries()) {
    if (index > 0 && group.length < 4) continue;
    const card = leadingCardNumber(groups.slice(index, index + CARD_DIGITS.max + 1));
    // Far more numbers of 13 digits are barcodes or identifiers than cards.
    if (card && card.length > CARD_DIGITS.min) return card;
  }
  return undefined;
}
