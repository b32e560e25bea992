import { addDays, type FieldValue } from '@trunkline/conversation';
import { parseScenario, SeededRandom, scenarioForRun } from '@trunkline/simulator/scenario';
import type { ParsedCaller } from '@trunkline/simulator/scenario/caller-settings';
import type { Random, Share } from '../hearing/material.ts';

/** What one caller wants, and the conditions of their call. */
export interface Plan {
  readonly kind: 'plain' | 'noise' | 'correction';
  readonly seed: number;
  readonly voice: string;
  readonly caller: ParsedCaller;
  readonly wanted: Readonly<Record<string, FieldValue>>;
  readonly noise: string | undefined;
  readonly random: Random;
}

/** Every call begins on this Wednesday, at noon. */
export const TODAY = '2027-03-03';
export const MAX_BOOKING_TURNS = 16;
export const PIPER = 'piper';
export const NOISES = ['coffee-shop.ogg', 'city.ogg', 'dog-bark', 'baby-cry', 'rain'];
export const VOICES = ['slt', 'rms', 'awb', 'kal16', PIPER];
/** Of every four calls, one has noise and one a correction. */
const KINDS = ['noise', 'plain', 'correction', 'plain'] as const;
const GOALS = [
  'book a table',
  'reserve a table',
  'Hello, do you have a table?',
  'make a reservation',
  'come for dinner',
];
const FIRST_SEED: Record<Share, number> = { tuning: 0, report: 1_000_000 };
const FACTS = {
  people: [2, 2, 2, 3, 4, 4, 5, 6, 7, 8],
  // The restaurant is closed on Mondays, which are 5, 12, 19 and 26 days away.
  day: [0, 1, 1, 2, 2, 3, 3, 4, 6, 8, 9, 10, 13, 15, 17, 20, 23, 27].map((days) => addDays(TODAY, days)),
  time: ['17:00', '17:30', '18:00', '18:15', '18:30', '19:00', '19:30', '19:45', '20:00', '20:30', '21:00'],
};
const NAMES: Record<Share, { first: string; last: string }> = {
  tuning: {
    first: 'Mary David James Sarah Anna Michael Peter Laura Maria Daniel Omar Priya',
    last: `Smith Johnson Garcia Miller Patel Nguyen Robinson Walker Kim Chen Murphy Campbell Lopez Martinez Okafor Kowalski
      Wilson Anderson Khan Singh Baker Turner Cohen Rossi Thompson Harris Tanaka Schmidt Edwards Morgan Williams Jackson
      Silva Novak Bennett Foster Hughes Reed Ahmed Sullivan`,
  },
  report: {
    first: 'Emma Thomas Helen Carlos Grace Yusuf',
    last: `Brown Davis Rodriguez Clark Shah Wong Mitchell Roberts Kelly Gonzalez Phillips Mensah Carter Ivanov Stewart
      Sato Parker Hassan Collins Weber`,
  },
};

/** Each call has a seed of its own, so what happens in one call does not change the next. */
export function bookingPlan(share: Share, index: number): Plan {
  const seed = FIRST_SEED[share] + index;
  const random = new SeededRandom(seed, 'booking');
  const kind = KINDS[index % KINDS.length] as Plan['kind'];
  const nameOf = (part: 'first' | 'last') => random.pick(NAMES[share][part].split(/\s+/));
  const name = random.chance(0.3) ? `${nameOf('first')} ${nameOf('last')}` : nameOf('last');
  const written = {
    goal: random.pick(GOALS),
    facts: { ...FACTS, name },
    manner: { hesitates: 0, corrects: 0, interrupts: 0, spells: 0, changesMind: Number(kind === 'correction') },
    patience: MAX_BOOKING_TURNS,
  };
  const caller = scenarioForRun(parseScenario({ caller: written }, 'The booking'), seed).caller as ParsedCaller;
  return {
    kind,
    seed,
    voice: VOICES[index % VOICES.length] as string,
    caller,
    wanted: caller.facts ?? {},
    noise: kind === 'noise' ? random.pick(NOISES) : undefined,
    random: () => random.fraction(),
  };
}
