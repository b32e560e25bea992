import { wordsOf } from '../text/words.ts';

/** A unit vector over pieces of words. */
export type Spelling = ReadonlyMap<string, number>;

/** A Korean or Chinese character says about as much as two or three letters. */
const DENSE_SCRIPT = /[\p{sc=Hangul}\p{sc=Han}]/u;

function piecesOf(text: string): Set<string> {
  const pieces = new Set<string>();
  for (const word of wordsOf(text.normalize('NFKC'))) {
    const size = DENSE_SCRIPT.test(word) ? 2 : 4;
    const padded = ` ${word} `;
    for (let at = 0; at === 0 || at + size <= padded.length; at++) pieces.add(padded.slice(at, at + size));
  }
  return pieces;
}

function unit(weights: Map<string, number>): Spelling {
  const length = Math.sqrt(overlap(weights, weights));
  for (const [piece, weight] of weights) weights.set(piece, weight / length);
  return weights;
}

/** From 0 to 1. It is quickest with the shorter first. */
export function overlap(a: Spelling, b: Spelling): number {
  let sum = 0;
  for (const [piece, weight] of a) sum += weight * (b.get(piece) ?? 0);
  return sum;
}

export function commonSpelling(spellings: readonly Spelling[]): Spelling {
  const sum = new Map<string, number>();
  for (const spelling of spellings)
    for (const [piece, weight] of spelling) sum.set(piece, weight + (sum.get(piece) ?? 0));
  return unit(sum);
}

/** Describes texts by the pieces of their words, weighting most those that few intents have. */
export class Speller {
  readonly #intentsWith = new Map<string, number>();
  #intents = 0;

  addIntent(examples: readonly string[]): void {
    this.#intents++;
    for (const piece of piecesOf(examples.join(' ')))
      this.#intentsWith.set(piece, 1 + (this.#intentsWith.get(piece) ?? 0));
  }

  spell(text: string): Spelling {
    const weightOf = (piece: string) =>
      Math.log(1 + this.#intents / (this.#intentsWith.get(piece) ?? this.#intents / 2));
    return unit(new Map([...piecesOf(text)].map((piece) => [piece, weightOf(piece)])));
  }
}
