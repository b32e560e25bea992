import type { TimedWord } from '@trunkline/core';

/** Times count from the start of the chunk of audio that the alignment came with. */
export interface Alignment {
  chars: string[];
  charStartTimesMs?: number[];
  charDurationsMs?: number[];
  /** The service has used both spellings. */
  charsStartTimesMs?: number[];
  charsDurationsMs?: number[];
}

/** Joins timed characters into timed words. A word may span two chunks. */
export class WordTimer {
  #word: TimedWord | undefined;

  /** Returns the words that are now complete. */
  push(alignment: Alignment, chunkStartMs: number): TimedWord[] {
    const starts = alignment.charStartTimesMs ?? alignment.charsStartTimesMs;
    const durations = alignment.charDurationsMs ?? alignment.charsDurationsMs;
    // Audio without timestamps is still played, and the words that the caller heard are then estimated.
    if (!starts || !durations) return [];
    return alignment.chars.flatMap((character, i) => {
      if (character.trim() === '') return this.flush();
      const startMs = Math.round(chunkStartMs + (starts[i] ?? 0));
      const endMs = startMs + (durations[i] ?? 0);
      this.#word = { text: (this.#word?.text ?? '') + character, startMs: this.#word?.startMs ?? startMs, endMs };
      return [];
    });
  }

  flush(): TimedWord[] {
    const words = this.#word ? [this.#word] : [];
    this.#word = undefined;
    return words;
  }
}
