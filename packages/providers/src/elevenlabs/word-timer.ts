import type { TimedWord } from '@trunkline/conversation';

/** Times count from the start of the chunk of audio that the alignment came with. */
export interface Alignment {
  chars: string[];
  charStartTimesMs: number[];
  charDurationsMs: number[];
}

/** Joins timed characters into timed words. A word may span two chunks. */
export class WordTimer {
  #word: TimedWord | undefined;

  /** Returns the words that are now complete. */
  push({ chars, charStartTimesMs, charDurationsMs }: Alignment, chunkStartMs: number): TimedWord[] {
    return chars.flatMap((character, i) => {
      if (character.trim() === '') return this.flush();
      const startMs = Math.round(chunkStartMs + (charStartTimesMs[i] ?? 0));
      const endMs = startMs + (charDurationsMs[i] ?? 0);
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
