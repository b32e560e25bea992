import type { Quirks } from './script.ts';
import { BadRequest, type Counters, type HttpPeer, type HttpService, keyAfter } from './service.ts';

/** Each entry has both OpenAI's and Anthropic's name for the date. */
export function modelList({ models = [] }: Quirks): string {
  const data = models.map(({ id, shutdownDate }) => ({
    id,
    shutdown_date: shutdownDate ?? null,
    retires_at: shutdownDate ? `${shutdownDate}T00:00:00Z` : null,
  }));
  return JSON.stringify({ object: 'list', data });
}

export function checkModel({ models }: Quirks, model: string): void {
  if (models && !models.some(({ id }) => id === model)) throw new BadRequest(`The model ${model} does not exist`, 404);
}

/** One simulation's model, from the request that began to load it. `clients` are those that wait for it. */
const loads = new WeakMap<Counters, { readonly doneAt: number; clients: number }>();

/** Runs `action` once the model is loaded, which without `modelLoadMs` is at once. */
export function whenLoaded({ script, counters, response, at }: HttpPeer, action: () => void): void {
  const load = loads.get(counters) ?? { doneAt: performance.now() + (script.modelLoadMs ?? 0), clients: 0 };
  loads.set(counters, load);
  if (performance.now() >= load.doneAt) return void action();
  load.clients++;
  response.once('close', () => --load.clients === 0 && performance.now() < load.doneAt && loads.delete(counters));
  at(load.doneAt, action);
}

/** Ollama's own API, where a request without a prompt only loads the model. */
export const ollamaLoadService: HttpService = {
  stage: 'llm',
  path: /^\/api\/generate$/,
  keyOf: keyAfter('Bearer'),
  answer(peer) {
    const { model } = JSON.parse(peer.body.toString());
    checkModel(peer.script, model);
    whenLoaded(peer, () => peer.response.end(JSON.stringify({ model, response: '', done: true, done_reason: 'load' })));
  },
};
