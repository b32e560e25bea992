import { type CacheShape, KvCache } from './kv-cache.ts';

interface Entry {
  readonly cache: KvCache;
  readonly promptLength: number;
}

/** Keeps the caches of recent replies, so that a call's next turn reads only its new words. */
export class PrefixCache {
  readonly #shape: CacheShape;
  readonly #maxBytes: number;
  /** Newest first. */
  #entries: Entry[] = [];

  constructor(shape: CacheShape, maxBytes: number) {
    this.#shape = shape;
    this.#maxBytes = maxBytes;
  }

  /**
   * Returns a copy of the longest cached prefix of `prompt`. The last token is left out, because its logits are needed.
   */
  open(prompt: readonly number[]): KvCache {
    let best: KvCache | undefined;
    let longest = 0;
    for (const { cache } of this.#entries) {
      const length = sharedLength(cache.tokens, prompt);
      if (length > longest) [best, longest] = [cache, length];
    }
    return new KvCache(this.#shape, best, Math.min(longest, prompt.length - 1));
  }

  keep(cache: KvCache, promptLength: number): void {
    // An entry whose whole prompt starts this one is an earlier turn of the same conversation.
    const others = this.#entries.filter((entry) => sharedLength(entry.cache.tokens, cache.tokens) < entry.promptLength);
    let bytes = 0;
    this.#entries = [{ cache, promptLength: Math.min(promptLength, cache.tokens.length) }, ...others].filter(
      (entry) => {
        bytes += entry.cache.byteLength;
        return bytes <= this.#maxBytes;
      },
    );
  }
}

function sharedLength(a: readonly number[], b: readonly number[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
