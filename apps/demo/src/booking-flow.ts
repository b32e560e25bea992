import type { Call, Turn } from '@trunkline/sdk';
import { detailsIn } from './details.ts';
import { type Booking, dateOf, type Slot, validateBooking } from './restaurant.ts';
import { normalise } from './transcript.ts';

/** A booking in the making. It lives in `call.state`, so it survives a move to another worker. */
type Draft = { details: Partial<Booking>; asked?: Slot | 'confirm' | 'change'; misses: number };

const SLOTS = ['day', 'time', 'party', 'name'] as const;

/** A single word is often misheard on a telephone line, so the second form of each question asks for a few. */
const QUESTIONS = {
  day: ['Which day would you like to come?', 'Which day? You could say, tomorrow, or, this Saturday.'],
  time: ['At what time?', 'At what time? You could say, half past seven, or key in the hour.'],
  party: ['For how many people?', 'For how many? You could say, four people, or key in the number.'],
  name: ['And what name should I put it under?', 'What name? You could say, my name is, and then your name.'],
  confirm: ['Shall I book that?', 'Shall I book that? Please say, yes please, or, no thanks.'],
  change: ['What should I change: the day, the time, the number of people, or the name?'],
} as const;

const NO = /\b(?:no|nope|not|wrong|incorrect|don't|change|wait|but)\b/;
const NOT_A_NO = /\bno (?:problem|worries)\b|\bwhy not\b/;
const YES =
  /\b(?:yes|yeah|yep|yup|sure|ok|okay|correct|right|perfect|great|good|fine|please do|go ahead|book it)\b|^(?:[njg]u?ess|please)$/;
const QUESTION = /\b(?:what|when|where|how|do you|can|could|is there|is it|are you)\b/;
const SLOT_WORDS = {
  day: /\b(?:day|date)\b/,
  time: /\b(?:time|hour)\b/,
  party: /\b(?:number|people|party)\b/,
  name: /\bname\b/,
};

export function draftOf({ state }: Call): Draft | undefined {
  return state.booking as Draft | undefined;
}

function read(text: string, call: Call) {
  const { asked } = draftOf(call) ?? {};
  const words = normalise(text);
  const reviewing = asked === 'confirm' || asked === 'change';
  const named = reviewing ? SLOTS.find((slot) => SLOT_WORDS[slot].test(words)) : undefined;
  const details = detailsIn(text, reviewing ? (named === 'name' ? undefined : named) : asked, new Date(call.startedAt));
  const no = asked === 'confirm' && NO.test(words.replace(NOT_A_NO, ''));
  const yes = asked === 'confirm' && !no && (YES.test(words) || /^fine\W*$/i.test(text)) && !QUESTION.test(words);
  return { details, yes, no, toChange: yes ? undefined : named };
}

/** Whether the words move a booking along, or give enough of one to begin it. */
export function concernsBooking(text: string, call: Call): boolean {
  const { details, yes, no, toChange } = read(text, call);
  return yes || no || toChange !== undefined || Object.keys(details).length >= (draftOf(call) ? 1 : 2);
}

function describe({ day, time, party, name }: Booking): string {
  const date = dateOf(day, time);
  const minutes = date.getMinutes();
  const weekday = date.toLocaleDateString('en-US', { weekday: 'long' });
  const month = date.toLocaleDateString('en-US', { month: 'long' });
  const ending = { one: 'st', two: 'nd', few: 'rd' }[
    new Intl.PluralRules('en', { type: 'ordinal' }).select(date.getDate()) as string
  ];
  const hour = `${date.getHours() % 12} ${minutes === 0 ? "o'clock" : minutes < 10 ? `oh ${minutes}` : minutes}`;
  return `a table for ${party}, on ${weekday} ${month} ${date.getDate()}${ending ?? 'th'}, at ${hour}, under the name ${name}`;
}

/** Asks for the first detail that is missing or, with all four, whether they are right. */
export async function askNext(turn: Turn, draft: Draft): Promise<void> {
  const missing = SLOTS.find((slot) => draft.details[slot] === undefined);
  const asked = missing ?? (draft.asked === 'change' ? 'change' : 'confirm');
  const [question, withHelp = question] = QUESTIONS[asked];
  draft.asked = asked;
  if (asked === 'confirm' && draft.misses === 0) turn.say(`That is ${describe(draft.details as Booking)}.`);
  turn.say(draft.misses > 0 ? withHelp : question, { cache: true });
  if (draft.misses === 0 || (asked !== 'time' && asked !== 'party')) return;
  const keyed = await turn.collectDigits({ length: 1 });
  if (keyed) await takeBooking({ ...turn, text: keyed });
}

export async function takeBooking(turn: Turn): Promise<void> {
  const { call, text, say } = turn;
  const { details, yes, no, toChange } = read(text, call);
  const draft = draftOf(call) ?? { details: {}, misses: 0 };
  const changed = SLOTS.some((slot) => slot in details && details[slot] !== draft.details[slot]);
  if (yes && !changed) {
    await turn.tool('book', draft.details);
    delete call.state.booking;
    say('Your table is booked.', { cache: true, interruptible: false });
    return say('Is there anything else?', { cache: true });
  }
  if (!draftOf(call)) say('Certainly.', { cache: true });
  call.state.booking = draft;
  Object.assign(draft.details, details);
  if (toChange && !changed) delete draft.details[toChange];
  draft.asked = no && !changed ? 'change' : 'confirm';
  draft.misses = 0;
  for (const [slot, problem] of validateBooking(draft.details, new Date(call.startedAt))) {
    delete draft.details[slot];
    say(problem, { cache: true });
  }
  await askNext(turn, draft);
}

export async function askAgain(turn: Turn, draft: Draft): Promise<void> {
  draft.misses++;
  turn.say('Sorry, I did not catch that.', { cache: true });
  await askNext(turn, draft);
}
