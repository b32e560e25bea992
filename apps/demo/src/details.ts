import { casual as dates } from 'chrono-node/en';
import type { Booking, Slot } from './restaurant.ts';
import { normalise } from './transcript.ts';

const NOT_AFTER_MONTH =
  '(?<!\\b(?:january|february|march|april|may|june|july|august|september|october|november|december) )';
const MINUTES = '(?:oh 5|[0-5][05])';
const HALF_OF_DAY = "(?:o'clock|[ap]m|in the (?:evening|morning|afternoon))";
const NOT_A_TIME = `(?! ?\\d?${MINUTES}\\b| ${HALF_OF_DAY})`;

const PARTY = /\b(\d+) (?:people|persons?|guests|adults|of us|diners)\b|\b(?:party of|group of|we are|we're) (\d+)\b/;
const TABLE_FOR = new RegExp(`\\bfor (\\d{1,2})\\b${NOT_A_TIME}`);
const RELATIVE_TIME = /\b(half|quarter|5|10|20|25) (past|after|to) (\d{1,2})\b|\bhalf (\d{1,2})\b/;
const CLOCK_TIMES = [
  `\\b(\\d{1,2}) ?(${MINUTES})\\b`,
  `\\b(\\d{1,2})(?= ${HALF_OF_DAY})`,
  '(?<=\\b(?:at|around|about) )(\\d{1,2})\\b',
].map((pattern) => new RegExp(NOT_AFTER_MONTH + pattern));

const NAME_INTRODUCTION = /\b(?:name is|name's|name of|name to|call me|under(?: the name(?: of)?)?) ([\p{L}' -]+)/iu;
const NAME_PADDING =
  /^(?:(?:yes|yeah|ok|okay|sure|oh|um|uh|no|so|it's|its|it is|that's|this is|i'm|i am|put it|just|for|the)\b\s*)+|\s+(?:please|thanks|thank you|and|for|at|on)\b.*$/giu;
const NOT_A_NAME =
  /\b(?:bye|goodbye|what|when|where|which|how|why|do|does|can|could|is|are|you|your|sorry|pardon|wait|hello|people|table|please|thanks|not|wrong)\b/i;

const twoDigits = (value: number) => String(value).padStart(2, '0');

/** Takes each detail out of the words as it is found, so that no number is read twice. */
class Words {
  text: string;

  constructor(transcript: string) {
    this.text = normalise(transcript);
  }

  take(pattern: RegExp): (string | undefined)[] | undefined {
    const match = pattern.exec(this.text);
    if (match) this.text = this.text.replace(pattern, ',');
    return match?.slice(1);
  }

  takeNumber(pattern: RegExp): number | undefined {
    const digits = this.take(pattern)?.find(Boolean);
    return digits === undefined ? undefined : Number(digits);
  }
}

/** Nobody dines at seven in the morning, so an hour is in the evening unless the caller says otherwise. */
function timeOf(minutes: number, morning: boolean): string | undefined {
  const total = minutes + (minutes < 12 * 60 && !morning ? 12 * 60 : 0);
  return total < 24 * 60 ? `${twoDigits(Math.floor(total / 60))}:${twoDigits(total % 60)}` : undefined;
}

function takeMinutes(words: Words): number | undefined {
  if (words.take(/\b(?:noon|midday|lunch(?:time)?)\b/)) return 12 * 60;
  const relative = words.take(RELATIVE_TIME);
  if (relative) {
    const [amount = 'half', direction, hour, halfPast] = relative;
    const offset = amount === 'half' ? 30 : amount === 'quarter' ? 15 : Number(amount);
    return Number(hour ?? halfPast) * 60 + (direction === 'to' ? -offset : offset);
  }
  for (const pattern of CLOCK_TIMES) {
    const [hour, minute = '0'] = words.take(pattern) ?? [];
    if (hour) return Number(hour) * 60 + Number(minute.replace('oh ', ''));
  }
  return undefined;
}

function takeDay(words: Words, now: Date): string | undefined {
  const text = words.text.replace(/\bthe (?=\d)/g, '');
  // "Right now" and "good evening" are dates to the parser.
  const found = dates
    .parse(text, now, { forwardDate: true })
    .filter(
      (result) => /day|tomorrow|tonight|this evening|\d/.test(result.text) && !/second|minute|hour/.test(result.text),
    )
    .at(-1);
  const dayOfMonth = found?.start.isCertain('day') ? undefined : words.takeNumber(/\bthe (\d+)(?:st|nd|rd|th)\b/);
  const date =
    dayOfMonth === undefined
      ? found?.start.date()
      : new Date(now.getFullYear(), now.getMonth() + Number(dayOfMonth < now.getDate()), dayOfMonth);
  if (found) words.text = text.replace(found.text, ',');
  if (/\bday after tomorrow\b/.test(text)) date?.setFullYear(now.getFullYear(), now.getMonth(), now.getDate() + 2);
  return date && `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

function nameIn(transcript: string, asked: boolean): string | undefined {
  const plain = transcript
    .replaceAll('’', "'")
    .replace(/[.,!?]/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  const said = NAME_INTRODUCTION.exec(plain)?.[1] ?? (asked ? plain : '');
  const name = said.replace(NAME_PADDING, '').trim();
  if (!/^\p{L}[\p{L}' -]{1,59}$/u.test(name) || NOT_A_NAME.test(name)) return undefined;
  const spelt = /^(?:\p{L}[ -])+\p{L}$/u.test(name) ? name.replace(/[ -]/g, '').toLowerCase() : name;
  return spelt.split(' ').length > 4 ? undefined : spelt.replace(/(?<=^| )\p{L}/gu, (letter) => letter.toUpperCase());
}

/** The details of a booking in what a caller said. A bare number or name answers the question that was `asked`. */
export function detailsIn(transcript: string, asked: Slot | undefined, now: Date): Partial<Booking> {
  const words = new Words(transcript);
  const morning = /\d am\b|\bin the morning\b/.test(words.text);
  let party = words.takeNumber(PARTY) ?? (asked === 'time' ? undefined : words.takeNumber(TABLE_FOR));
  if (party !== undefined) party += words.takeNumber(/\b(\d+) (?:children|child|kids?)\b/) ?? 0;
  else if (words.take(/\b(?:me|myself) and my \w+$|\bmy \w+ and (?:me|i|myself)\b/)) party = 2;
  else if (words.take(/\b(?:just|only) (?:me|myself)\b(?! and)/)) party = 1;
  let minutes = asked === 'party' && /^(?:\D*(?:about|around) )?\d+$/.test(words.text) ? undefined : takeMinutes(words);
  const day = takeDay(words, now);
  const bare = words.takeNumber(/\b(\d{1,2})\b(?! moment| 2th| minute)/);
  if (asked === 'party') party ??= bare;
  else if (bare !== undefined && (asked === 'time' || day)) minutes ??= bare * 60;
  const time = minutes === undefined ? undefined : timeOf(minutes, morning);
  const name = nameIn(transcript, asked === 'name' && [day, time, party].every((found) => found === undefined));
  return Object.fromEntries(Object.entries({ day, time, party, name }).filter(([, value]) => value !== undefined));
}
