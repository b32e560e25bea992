import { english } from './english.ts';
import { korean } from './korean.ts';
import type { Language } from './language.ts';

export type { Language };

/** Any other language goes by punctuation alone, and speaks English phrases unless the agent has its own. */
const other: Language = {
  ...english,
  backChannels: ['mm', 'mmm', 'hm', 'hmm', 'mhm', 'ok', 'okay', 'aha'],
  shortAnswers: new Set(),
  unfinished: /$^/,
  digitsIn: () => 0,
  nameKeys: (text) => text,
  spellOut: (text) => text,
};

const LANGUAGES = new Map([
  ['en', english],
  ['ko', korean],
]);

export function languageOf(tag: string): Language {
  return LANGUAGES.get(tag.split('-', 1)[0] ?? tag) ?? other;
}
