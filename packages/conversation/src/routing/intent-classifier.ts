import type { Embedder } from '../contracts/providers.ts';
import type { Classifier, Intent } from '../contracts/routes.ts';

/** One step of the inference process, so that the turns of live calls get in between. */
const BATCH = 32;
/** Only this many intents, the nearest by their centres, are compared example by example. */
const SHORTLIST = 8;

interface Cluster {
  readonly name: string;
  readonly centre: Float32Array;
  readonly examples: readonly Float32Array[];
}

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

function centreOf(vectors: readonly Float32Array[]): Float32Array {
  const sum = vectors.reduce((total, vector) => total.map((value, i) => value + (vector[i] as number)));
  const length = Math.sqrt(dot(sum, sum));
  return sum.map((value) => value / length);
}

function shortlist(clusters: readonly Cluster[], vector: Float32Array): { cluster: Cluster; toCentre: number }[] {
  const best: { cluster: Cluster; toCentre: number }[] = [];
  for (const cluster of clusters) {
    const toCentre = dot(cluster.centre, vector);
    if (toCentre <= (best[SHORTLIST - 1]?.toCentre ?? -1)) continue;
    best.splice(best.findLastIndex((other) => other.toCentre >= toCentre) + 1, 0, { cluster, toCentre });
    best.length = Math.min(best.length, SHORTLIST);
  }
  return best;
}

/** Finds the intent whose example phrases are nearest in meaning. It needs no training, only their embeddings. */
export class IntentClassifier implements Classifier {
  readonly #embedder: Embedder;
  readonly #language: string;
  readonly #examples: ReadonlyMap<string, readonly string[]>;
  #clusters: Promise<Cluster[]> | undefined;

  /** `examples` has at least one intent, and each intent at least one phrase. */
  constructor(embedder: Embedder, language: string, examples: ReadonlyMap<string, readonly string[]>) {
    this.#embedder = embedder;
    this.#language = language;
    this.#examples = examples;
  }

  /** Embeds the examples, once. After a failure, the next use tries again. */
  prepare(): Promise<Cluster[]> {
    this.#clusters ??= this.#embedExamples().catch((error) => {
      this.#clusters = undefined;
      throw error;
    });
    return this.#clusters;
  }

  async classify(text: string, signal: AbortSignal): Promise<Intent> {
    const clusters = await this.prepare();
    const [vector] = (await this.#embedder.embed([text], this.#language, signal)) as [Float32Array];
    // The centre stands for what the examples share, and the nearest example for an intent with several meanings.
    const [first, second] = shortlist(clusters, vector)
      .map(({ cluster: { name, examples }, toCentre }) => ({
        name,
        confidence: (toCentre + Math.max(...examples.map((example) => dot(example, vector)))) / 2,
      }))
      .sort((a, b) => b.confidence - a.confidence);
    if (!first) throw new Error('The embedder gave no usable vector');
    return { ...first, lead: first.confidence - (second?.confidence ?? 0) };
  }

  async #embedExamples(): Promise<Cluster[]> {
    const texts = [...this.#examples.values()].flat();
    const vectors: Float32Array[] = [];
    for (let from = 0; from < texts.length; from += BATCH) {
      vectors.push(...(await this.#embedder.embed(texts.slice(from, from + BATCH), this.#language)));
    }
    return [...this.#examples].map(([name, { length }]) => {
      const examples = vectors.splice(0, length);
      return { name, examples, centre: centreOf(examples) };
    });
  }
}
