import type { SpeechOptions, TimedWord, TtsProvider } from '@trunkline/core';
import { LRUCache } from 'lru-cache';

export interface CachedPhrase {
  readonly audio: Uint8Array;
  readonly words: readonly TimedWord[];
}

/** Half an hour of telephone audio, for all the calls of a process. The least recently used phrase leaves first. */
const MAX_BYTES = 16 * 1024 * 1024;

/** The audio of fixed phrases. Only text that is the same for every caller may be cached. */
export const phraseCache = new LRUCache<string, CachedPhrase>({
  maxSize: MAX_BYTES,
  maxEntrySize: MAX_BYTES / 8,
  sizeCalculation: ({ audio, words }, key) => audio.length + 2 * key.length + 64 * words.length,
});

/** Two providers of one name may differ in voice, so each object has entries of its own. */
const providerIds = new WeakMap<TtsProvider, number>();
let providerCount = 0;

export function phraseKey(tts: TtsProvider, { format, language }: SpeechOptions, text: string): string {
  if (!providerIds.has(tts)) providerIds.set(tts, providerCount++);
  return `${providerIds.get(tts)} ${format.encoding} ${format.sampleRate} ${language} ${text}`;
}
