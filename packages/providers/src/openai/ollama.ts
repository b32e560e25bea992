import { setTimeout as sleep } from 'node:timers/promises';
import type { LlmProvider } from '@trunkline/core';
import type { Endpoint } from '../transport/endpoint.ts';
import { requestService } from '../transport/http.ts';

/** A worker starts after this long even if the model is still loading. */
const START_WAIT_MS = 30_000;
/** Ollama keeps a model for five minutes by default, so one that was loaded this recently is still there. */
const STILL_LOADED_MS = 30_000;

/**
 * Ollama unloads an idle model, and cancels a load whose client disconnects, as a call does at its deadline. The model
 * is therefore loaded by a request of its own, which nothing aborts.
 */
export function withModelLoading(chat: LlmProvider, endpoint: Endpoint, model: string): LlmProvider {
  const url = endpoint.url();
  url.pathname = url.pathname.replace(/(\/v1)?\/?$/, '/api/generate');
  const body = JSON.stringify({ model });
  let loading: Promise<void> | undefined;
  let loadedAt = Number.NEGATIVE_INFINITY;
  const load = () => {
    if (loading || performance.now() - loadedAt < STILL_LOADED_MS) return;
    loading = requestService(endpoint, { url, body, signal: new AbortController().signal, onData() {} })
      .then(() => {
        loadedAt = performance.now();
      })
      // A server that is down must not stop the start, since it may be a backup. A call's own request reports it.
      .catch(() => {})
      .finally(() => {
        loading = undefined;
      });
  };
  return {
    ...chat,
    async prepare() {
      load();
      await Promise.race([loading, sleep(START_WAIT_MS, undefined, { ref: false })]);
    },
    warm() {
      load();
      chat.warm?.();
    },
    complete(...all) {
      load();
      return chat.complete(...all);
    },
  };
}
