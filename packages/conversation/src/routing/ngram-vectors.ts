import { wordsOf } from '../text/words.ts';

/** A sparse unit vector over character n-grams. */
export type NgramVector = ReadonlyMap<string, number>;

/** A Korean or Chinese character says about as much as two or three letters. */
const DENSE_SCRIPT = /[\p{sc=Hangul}\p{sc=Han}]/u;

function ngramsOf(text: string): Set<string> {
  const ngrams = new Set<string>();
  for (const word of wordsOf(text.normalize('NFKC'))) {
    const size = DENSE_SCRIPT.test(word) ? 2 : 4;
    const padded = ` ${word} `;
    for (let at = 0; at === 0 || at + size <= padded.length; at++) ngrams.add(padded.slice(at, at + size));
  }
  return ngrams;
}

function unit(weights: Map<string, number>): NgramVector {
  const length = Math.sqrt(overlap(weights, weights));
  for (const [ngram, weight] of weights) weights.set(ngram, weight / length);
  return weights;
}

/** The cosine similarity, from 0 to 1. Pass the shorter vector first for speed. */
export function overlap(a: NgramVector, b: NgramVector): number {
  let sum = 0;
  for (const [ngram, weight] of a) sum += weight * (b.get(ngram) ?? 0);
  return sum;
}

export function meanVector(vectors: readonly NgramVector[]): NgramVector {
  const sum = new Map<string, number>();
  for (const vector of vectors) for (const [ngram, weight] of vector) sum.set(ngram, weight + (sum.get(ngram) ?? 0));
  return unit(sum);
}

/** Turns texts into vectors of character n-grams. As in TF-IDF, the n-grams that few intents have weigh most. */
export class NgramVectoriser {
  readonly #intentsWith = new Map<string, number>();
  #intents = 0;

  addIntent(examples: readonly string[]): void {
    this.#intents++;
    for (const ngram of ngramsOf(examples.join(' ')))
      this.#intentsWith.set(ngram, 1 + (this.#intentsWith.get(ngram) ?? 0));
  }

  vectorOf(text: string): NgramVector {
    const weightOf = (ngram: string) =>
      Math.log(1 + this.#intents / (this.#intentsWith.get(ngram) ?? this.#intents / 2));
    return unit(new Map([...ngramsOf(text)].map((ngram) => [ngram, weightOf(ngram)])));
  }
}
