import { ProviderError } from '@trunkline/core';

/** Gives the IPA of a text, with the punctuation that shapes its melody. */
export type Phonemizer = (text: string) => Promise<string>;

/** A full stop inside a sentence belongs to an abbreviation or a number, so only a last one ends a clause. */
const CLAUSE_END = /([,;:!?](?=[\s"')]|$)|\.(?=[\s"')]*$))/;
/** This build of espeak-ng has no dictionaries for other scripts, and stops at a NUL. */
const UNREADABLE = /[^\p{Script=Latin}\p{M}\p{N}\p{P}\p{Sc}\p{Sm}°]/gu;
/** espeak-ng is compiled to JavaScript: until V8 has optimised it, a sentence takes up to 50 times as long. */
const WARM_UP = [
  'Good morning, and thank you for calling. How can I help you with your reservation today?',
  "We're open from 9 a.m. until 11:30 on weekdays; a table for 12 costs $1,250.",
  "Dr. O'Brien's extraordinarily thorough questionnaire (the blue-green one) should arrive by March 3rd!",
];
const WARM_UP_ROUNDS = 4;

export async function loadPhonemizer(language: string): Promise<Phonemizer> {
  const { phonemize } = await import('phonemizer').catch((cause) => {
    throw new ProviderError(
      'The local voice needs the optional package phonemizer, which holds espeak-ng (GPL-3.0). Run `npm install phonemizer`, or choose another tts provider.',
      { cause },
    );
  });
  for (let round = 0; round < WARM_UP_ROUNDS; round++) for (const text of WARM_UP) await phonemize(text, language);
  return async (text) => {
    let phonemes = '';
    // espeak-ng drops punctuation, so it gets one clause at a time.
    const parts = text.replace(UNREADABLE, ' ').split(CLAUSE_END);
    for (let i = 0; i < parts.length; i += 2) {
      const clause = (await phonemize(parts[i] as string, language)).join(' ').trim();
      if (clause) phonemes += `${clause}${parts[i + 1] ?? ''} `;
    }
    return phonemes.trim();
  };
}
