import { type Embedder, ProviderError } from '@trunkline/core';
import type { Classifier, Intent } from '../contracts/routes.ts';
import { commonSpelling, overlap, Speller, type Spelling } from './spelling.ts';

/** One step of the inference process, so that the turns of live calls get in between. */
const BATCH = 32;
/** Only this many intents, the nearest by their centres, are compared example by example. */
const SHORTLIST = 16;
/** Shared words count too, since the model knows little of a trade's own terms. */
const SPELLING_SHARE = 0.3;

interface Point {
  readonly meaning: Float32Array;
  readonly spelling: Spelling;
}

interface Cluster {
  readonly name: string;
  readonly centre: Point;
  readonly examples: readonly Point[];
}

interface Index {
  readonly clusters: readonly Cluster[];
  readonly speller: Speller;
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

function closeness(a: Point, b: Point): number {
  return (1 - SPELLING_SHARE) * dot(a.meaning, b.meaning) + SPELLING_SHARE * overlap(a.spelling, b.spelling);
}

function centreOf(points: readonly Point[]): Point {
  const sum = points
    .map(({ meaning }) => meaning)
    .reduce((total, vector) => total.map((value, i) => value + (vector[i] as number)));
  const length = Math.sqrt(dot(sum, sum));
  return {
    meaning: sum.map((value) => value / length),
    spelling: commonSpelling(points.map(({ spelling }) => spelling)),
  };
}

function shortlist(clusters: readonly Cluster[], meaning: Float32Array): Cluster[] {
  const best: { cluster: Cluster; score: number }[] = [];
  for (const cluster of clusters) {
    const score = dot(cluster.centre.meaning, meaning);
    if (score <= (best[SHORTLIST - 1]?.score ?? -1)) continue;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { cluster, score });
    best.length = Math.min(best.length, SHORTLIST);
  }
  return best.map(({ cluster }) => cluster);
}

/** Finds the intent whose example phrases are nearest, in meaning and in words. It needs no training, only their embeddings. */
export class IntentClassifier implements Classifier {
  readonly #embedder: Embedder;
  readonly #language: string;
  readonly #examples: ReadonlyMap<string, readonly string[]>;
  #index: Promise<Index> | undefined;

  /** `examples` has at least one intent, and each intent at least one phrase. */
  constructor(embedder: Embedder, language: string, examples: ReadonlyMap<string, readonly string[]>) {
    this.#embedder = embedder;
    this.#language = language;
    this.#examples = examples;
  }

  /** Embeds the examples, once. After a failure, the next use tries again. */
  prepare(): Promise<Index> {
    this.#index ??= this.#build().catch((error) => {
      this.#index = undefined;
      throw error;
    });
    return this.#index;
  }

  async classify(text: string, signal: AbortSignal): Promise<Intent> {
    const { clusters, speller } = await this.prepare();
    const [meaning] = (await this.#embed([text], signal)) as [Float32Array];
    const turn = { meaning, spelling: speller.spell(text) };
    // The centre stands for what the examples share, and the nearest example for an intent with several meanings.
    const [first, second] = shortlist(clusters, meaning)
      .map(({ name, centre, examples }) => ({
        name,
        confidence: (closeness(turn, centre) + Math.max(...examples.map((example) => closeness(turn, example)))) / 2,
      }))
      .sort((a, b) => b.confidence - a.confidence);
    if (!first) throw new Error('The embedder gave no usable vector');
    return { ...first, lead: first.confidence - (second?.confidence ?? 0) };
  }

  /** Every text is put as a question: STT punctuates at whim, and the model gives Korean statements all one vector. */
  #embed(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]> {
    const questions = texts.map((text) => `${text.replace(/\p{P}{1,4}$/u, '')}?`);
    const embed = () => this.#embedder.embed(questions, this.#language, signal);
    // A request that the inference process took with it as it died is answered by the next process.
    return embed().catch((error) => (error instanceof ProviderError && !error.fatal ? embed() : Promise.reject(error)));
  }

  /** Each batch is spelt as it arrives, so that a large index never holds up the calls on this thread. */
  async #build(): Promise<Index> {
    const speller = new Speller();
    for (const examples of this.#examples.values()) speller.addIntent(examples);
    const texts = [...this.#examples.values()].flat();
    const points: Point[] = [];
    const clusters: Cluster[] = [];
    let from = 0;
    for (const [name, { length }] of this.#examples) {
      for (; points.length < length; from += BATCH) {
        const batch = texts.slice(from, from + BATCH);
        const meanings = await this.#embed(batch);
        points.push(
          ...batch.map((text, i) => ({ meaning: meanings[i] as Float32Array, spelling: speller.spell(text) })),
        );
      }
      const examples = points.splice(0, length);
      clusters.push({ name, examples, centre: centreOf(examples) });
    }
    return { clusters, speller };
  }
}
