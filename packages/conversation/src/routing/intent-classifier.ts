import { type Embedder, ProviderError } from '@trunkline/core';
import type { Classifier, Intent } from '../contracts/routes.ts';
import { meanVector, type NgramVector, NgramVectoriser, overlap } from './ngram-vectors.ts';

/**
 * Examples are embedded this many at a time, which is one step of the inference process, so that live calls get their
 * turn in between.
 */
const BATCH = 32;
/** Only this many intents, the nearest by their centroids, are compared example by example. */
const SHORTLIST = 16;
/**
 * The weight of n-gram overlap in a score. Shared words count because the model knows little of a trade's own terms.
 */
const NGRAM_WEIGHT = 0.3;

interface Point {
  readonly embedding: Float32Array;
  readonly ngrams: NgramVector;
}

interface Cluster {
  readonly name: string;
  readonly centroid: Point;
  readonly examples: readonly Point[];
}

interface Index {
  readonly clusters: readonly Cluster[];
  readonly vectoriser: NgramVectoriser;
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

function similarity(a: Point, b: Point): number {
  return (1 - NGRAM_WEIGHT) * dot(a.embedding, b.embedding) + NGRAM_WEIGHT * overlap(a.ngrams, b.ngrams);
}

function centroidOf(points: readonly Point[]): Point {
  const sum = points
    .map(({ embedding }) => embedding)
    .reduce((total, vector) => total.map((value, i) => value + (vector[i] as number)));
  const length = Math.sqrt(dot(sum, sum));
  return {
    embedding: sum.map((value) => value / length),
    ngrams: meanVector(points.map(({ ngrams }) => ngrams)),
  };
}

function shortlist(clusters: readonly Cluster[], embedding: Float32Array): Cluster[] {
  const best: { cluster: Cluster; score: number }[] = [];
  for (const cluster of clusters) {
    const score = dot(cluster.centroid.embedding, embedding);
    if (score <= (best[SHORTLIST - 1]?.score ?? -1)) continue;
    best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { cluster, score });
    best.length = Math.min(best.length, SHORTLIST);
  }
  return best.map(({ cluster }) => cluster);
}

/** Finds the intent whose example phrases are nearest, by embedding and n-gram overlap, with no training. */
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
    const { clusters, vectoriser } = await this.prepare();
    const [embedding] = (await this.#embed([text], signal)) as [Float32Array];
    const turn = { embedding, ngrams: vectoriser.vectorOf(text) };
    // The centroid stands for what the examples share. The nearest example serves an intent that has several meanings.
    const [first, second] = shortlist(clusters, embedding)
      .map(({ name, centroid, examples }) => ({
        name,
        confidence:
          (similarity(turn, centroid) + Math.max(...examples.map((example) => similarity(turn, example)))) / 2,
      }))
      .sort((a, b) => b.confidence - a.confidence);
    if (!first) throw new Error('The embedder gave no usable vector');
    return { ...first, lead: first.confidence - (second?.confidence ?? 0) };
  }

  /**
   * Every text is embedded as a question, because STT punctuation is unreliable and the model gives all Korean
   * statements the same vector.
   */
  #embed(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]> {
    const questions = texts.map((text) => `${text.replace(/\p{P}{1,4}$/u, '')}?`);
    const embed = () => this.#embedder.embed(questions, this.#language, signal);
    // A request that was lost in a crash of the inference process is sent once more, to the next process.
    return embed().catch((error) => (error instanceof ProviderError && !error.fatal ? embed() : Promise.reject(error)));
  }

  /** N-grams are computed batch by batch, so that a large index never blocks the calls on this thread. */
  async #build(): Promise<Index> {
    const vectoriser = new NgramVectoriser();
    for (const examples of this.#examples.values()) vectoriser.addIntent(examples);
    const texts = [...this.#examples.values()].flat();
    const points: Point[] = [];
    const clusters: Cluster[] = [];
    let from = 0;
    for (const [name, { length }] of this.#examples) {
      for (; points.length < length; from += BATCH) {
        const batch = texts.slice(from, from + BATCH);
        const embeddings = await this.#embed(batch);
        points.push(
          ...batch.map((text, i) => ({ embedding: embeddings[i] as Float32Array, ngrams: vectoriser.vectorOf(text) })),
        );
      }
      const examples = points.splice(0, length);
      clusters.push({ name, examples, centroid: centroidOf(examples) });
    }
    return { clusters, vectoriser };
  }
}
