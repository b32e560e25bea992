import { koreanDigits } from 'trunkline';
import type { Booking } from './diary.ts';

const WEEKDAYS = '일월화수목금토';
/** 내일 and 네일, 모레 and 모래, sound the same, and a transcript may have either. */
const DAYS_FROM_NOW = [/오늘/, /[내네]일(?! ?모[레래])/, /모[레래]/];
const ALONE = [/혼자/, /(?<![가-힣])둘이/, /셋이/, /넷이/];

const twoDigits = (value: number) => String(value).padStart(2, '0');

function dayOf(date: Date): string {
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

function dayIn(text: string, now: Date): string | undefined {
  const [year, month, today] = [now.getFullYear(), now.getMonth(), now.getDate()];
  const date = /(?:(\d+) ?월 ?|(다음 ?달) ?)?(\d+) ?일(?! ?[뒤후])/.exec(text);
  if (date) {
    const day = Number(date[3]);
    const named = date[1] ? Number(date[1]) - 1 : month + Number(Boolean(date[2]) || day < today);
    const found = new Date(year + Number(named < month), named, day);
    return found.getDate() === day && named <= 12 ? dayOf(found) : undefined;
  }
  const weekday = WEEKDAYS.indexOf(/([일월화수목금토])요일/.exec(text)?.[1] ?? '?');
  // A week starts on Monday.
  const inThisWeek = ((weekday + 6) % 7) - ((now.getDay() + 6) % 7);
  const byWeekday = /다음 ?주/.test(text) ? inThisWeek + 7 : (inThisWeek + 7) % 7;
  const ahead = weekday >= 0 ? byWeekday : DAYS_FROM_NOW.findIndex((word) => word.test(text));
  return ahead < 0 ? undefined : dayOf(new Date(year, month, today + ahead));
}

function timeIn(text: string): string | undefined {
  const [, said, half, minutes = half ? 30 : 0] = /(\d+) ?시(?!간) ?(?:(반)|(\d+) ?분)?/.exec(text) ?? [];
  if (!said) return undefined;
  // Nobody books a table for seven in the morning, unless they say so.
  const afternoon = /오후|저녁|밤/.test(text) || (Number(said) < 11 && !/오전|아침/.test(text));
  const hour = Number(said) + (afternoon && Number(said) < 12 ? 12 : 0);
  return hour < 24 && Number(minutes) < 60 ? `${twoDigits(hour)}:${twoDigits(Number(minutes))}` : undefined;
}

/** "두 명" counts heads and "이 인분" portions; either gives the size of the party. Adults and children add up. */
function partyIn(text: string): number | undefined {
  const heads = [...text.matchAll(/(\d+) ?(?:명|사람)/g)].map(([, count]) => Number(count));
  if (heads.length > 1 && /어른|성인/.test(text)) return heads.reduce((sum, count) => sum + count);
  const counted = heads.at(-1) ?? /(\d+) ?인/.exec(text)?.[1] ?? ALONE.findIndex((word) => word.test(text)) + 1;
  return Number(counted) || undefined;
}

/** The details of a booking in what a caller said. In "A 말고 B" and "A 아니고 B", only B counts. */
export function detailsIn(transcript: string, now: Date): Partial<Booking> {
  const text = koreanDigits(transcript).replace(/.*(?:말고|아니고|아니라)/, '');
  const phone = /(?<!\d)010\d{8}(?!\d)/.exec(text)?.[0];
  const details = { day: dayIn(text, now), time: timeIn(text), party: partyIn(text), phone };
  return Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined));
}
