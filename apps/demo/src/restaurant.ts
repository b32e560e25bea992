import { tool, z } from '@trunkline/sdk';

const MAX_PARTY = 8;
const FIRST_SEATING = '17:00';
const LAST_SEATING = '21:30';
const CLOSED_ON = 1;
const DAYS_AHEAD = 90;
const DAY_MS = 86_400_000;

/** `day` is like 2027-03-05 and `time` like 19:30, both in the server's time zone. */
const booking = z.object({
  day: z.iso.date(),
  time: z.iso.time({ precision: -1 }),
  party: z.int().min(1).max(MAX_PARTY),
  name: z.string().min(1).max(60),
});

export type Booking = z.output<typeof booking>;
export type Slot = keyof Booking;

export function dateOf(day: string, time = '12:00'): Date {
  return new Date(`${day}T${time}`);
}

function problemWithDay(day: string, now: Date): string | undefined {
  if (dateOf(day, LAST_SEATING) < now) return 'It is too late for that day.';
  if (dateOf(day).getTime() - now.getTime() > DAYS_AHEAD * DAY_MS) return 'We take bookings up to three months ahead.';
  return dateOf(day).getDay() === CLOSED_ON ? 'We are closed on Mondays.' : undefined;
}

/** Returns each detail that the restaurant cannot accept, with the reason. */
export function validateBooking({ day, time, party }: Partial<Booking>, now: Date): Map<Slot, string> {
  const problems = new Map<Slot, string>();
  const toDay = day && problemWithDay(day, now);
  if (toDay) problems.set('day', toDay);
  else if (day && time && dateOf(day, time) < now) problems.set('time', 'That time has already passed.');
  if (time && (time < FIRST_SEATING || time > LAST_SEATING))
    problems.set('time', 'We seat guests from five until nine thirty in the evening.');
  if (party !== undefined && (party < 1 || party > MAX_PARTY)) problems.set('party', 'Our tables seat up to eight.');
  return problems;
}

/**
 * The demo stores a booking only in the call's record, which holds every tool call. A real agent would write to its
 * booking system here.
 */
export const book = tool({
  description: 'Books a table',
  parameters: booking,
  run: (details, { idempotencyKey }) => ({ id: idempotencyKey, ...details }),
});
