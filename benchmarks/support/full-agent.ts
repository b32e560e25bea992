// An agent with the turn model, a form and knowledge, and what its callers say.
import { join } from 'node:path';
import { ROOT } from '../../test/support/cluster.ts';
import type { Speech } from './field-turns.ts';

/** Each line takes about as long to say as the standard reply, so that a call has as many turns as the standard one. */
export const FULL_AGENT = {
  turnModel: true,
  timeZone: 'UTC',
  knowledge: [join(ROOT, 'apps/demo/knowledge.md')],
  routes: {
    booking: {
      examples: [
        'I would like to book a table',
        'Can I make a reservation?',
        'A table for two on Friday at seven, please',
        'Do you have room for us tonight?',
        'Have you got a table free?',
      ],
      collect: {
        day: { type: 'date', ask: 'Which day would you like to come, and at what time would you like to sit down?' },
        time: { type: 'time', ask: 'At what time would you like to sit down, so that I can look for a free table?' },
        people: {
          type: 'integer',
          max: 8,
          ask: 'How many people will there be at the table, counting any children too?',
        },
        name: { type: 'name', ask: 'What name should I put the booking under, so that we can find it when you come?' },
      },
      confirm: 'That is {{people}} people on {{day}} at {{time}}, for {{name}}. Is that right?',
      say: 'Your table is booked, and we look forward to seeing you. Is there anything else?',
    },
  },
};

const { examples: _, ...form } = FULL_AGENT.routes.booking;
/** The same form, which a pattern opens. The LLM answers everything else. */
export const FORM_AGENT = { timeZone: 'UTC', routes: { booking: { ...form, pattern: 'a table for' } } };

const NUMBERS = ['two', 'three', 'four', 'five', 'six', 'seven', 'eight'];
const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
const NAMES = ['Smith', 'Patel', 'Garcia', 'Nguyen', 'Okafor', 'Murphy', 'Kowalski', 'Jones', 'Larsen', 'Haddad'];

interface Turn {
  readonly words: (choose: (options: readonly string[]) => string, guest: string) => string;
}

const question: Turn = {
  words: (choose, guest) =>
    choose([
      `Where can ${guest} leave the car?`,
      `Do you have vegan dishes for ${guest}?`,
      `Can ${guest} bring a dog?`,
      `Can ${guest} pay by credit card?`,
      `Is there wheelchair access for ${guest}?`,
      `What should ${guest} wear?`,
      `How much would a main course cost ${guest}?`,
    ]),
};

const remark = (end: string): Turn => ({
  words: (choose, guest) =>
    choose([
      `My friend ${guest} left a blue scarf there yesterday`,
      `Please thank ${guest} for the lovely birthday cake`,
      `I think ${guest} was charged twice last week`,
      `My cousin ${guest} is looking for a summer job`,
      `I have a parcel for ${guest} from the bakery`,
    ]) + end,
});

/** A transcript without its full stop leaves doubt, and two of these ten turns have none. */
const TURNS: readonly Turn[] = [
  {
    words: (choose) =>
      `${choose(['I would like to book', 'I want to reserve', 'Please book me'])} a table for ${choose(NUMBERS)} people.`,
  },
  { words: (choose) => `On ${choose(WEEKDAYS)} at ${choose(['six', 'seven', 'eight'])} p.m.` },
  { words: (choose) => `The name is ${choose(NAMES)}.` },
  { words: () => 'Yes, that is right.' },
  question,
  remark(''),
  question,
  remark('.'),
  question,
  remark(''),
];
/** Calls begin at different turns, so that a short run meets every kind. None can begin in the middle of the form. */
const FIRST_TURNS = [0, 4, 5, 6, 7, 8, 9];

function turnOf({ connection, index }: Speech): Turn {
  return TURNS[((FIRST_TURNS[connection % FIRST_TURNS.length] as number) + index) % TURNS.length] as Turn;
}

/** Of ten turns, four fill the form, three ask what the knowledge holds, and three are for the LLM alone. */
export function fullAgentWords(guest: string, speech: Speech): string {
  const serial = Math.floor(speech.connection / FIRST_TURNS.length) + speech.index;
  return turnOf(speech).words((options) => options[serial % options.length] as string, guest);
}
