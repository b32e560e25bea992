import { InferenceClient } from '@trunkline/inference/client';
import type { ModelOf } from '@trunkline/inference/models';
import { LRUCache } from 'lru-cache';

const MAX_REQUESTS = 5000;

/** Keeps recent embeddings. Scenarios say the same things again and again, and each run would wait for the model. */
export class CachingInferenceClient extends InferenceClient {
  readonly #vectors = new LRUCache<string, Float32Array[]>({ max: MAX_REQUESTS });

  override async embed(model: ModelOf<'embedding'>, texts: readonly string[], signal?: AbortSignal) {
    const key = JSON.stringify([model, texts]);
    const vectors = this.#vectors.get(key) ?? (await super.embed(model, texts, signal));
    this.#vectors.set(key, vectors);
    return vectors;
  }
}
