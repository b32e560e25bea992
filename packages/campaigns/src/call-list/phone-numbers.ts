import { type CountryCode, isSupportedCountry, parsePhoneNumberFromString } from 'libphonenumber-js';

/** A spreadsheet marks a number as text with a leading apostrophe, or with ="...". */
const TEXT_MARKS = /^'|^="|"$/g;
const EXPONENT = /\de[+-]?\d+$/i;
/** A spreadsheet may format a long number with thousands separators or a trailing ".0". */
const GROUPED = /^\d{1,3}(?:,\d{3}){2,}(?:\.0+)?$/;
const ZERO_FRACTION = /(?<=^\+?\d{7,})[.,]0{1,2}$/;

export function readCountry(code: string | undefined): CountryCode | undefined {
  const country = code?.toUpperCase();
  if (country === undefined || isSupportedCountry(country)) return country;
  throw new Error(`--country: "${code}" is not a two-letter code such as US or GB.`);
}

/** Returns the number in E.164 form, or throws an error that names the cause and the fix. */
export function readPhoneNumber(cell: string, country: CountryCode | undefined): string {
  const bare = cell
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(TEXT_MARKS, '');
  if (bare === '') throw new Error('there is no phone number.');
  if (EXPONENT.test(bare))
    throw new Error(
      `a spreadsheet has rounded the number to "${cell}". Format the column as text, and enter the numbers again.`,
    );
  const text = (GROUPED.test(bare) ? bare.replaceAll(',', '') : bare).replace(ZERO_FRACTION, '').replace(/^\(\+/, '+(');
  if (!country && !text.startsWith('+') && /\d/.test(text))
    throw new Error(`"${cell}" does not start with +. Add its country code, or give --country.`);
  const number = parsePhoneNumberFromString(text, { extract: false, ...(country && { defaultCountry: country }) });
  if (!number?.isValid()) throw new Error(`"${cell}" is not a valid phone number.`);
  if (number.ext) throw new Error(`"${cell}" has an extension, which cannot be dialled.`);
  return number.number;
}
