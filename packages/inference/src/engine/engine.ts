import { type AudioFormat, decode, durationMs, encode, Resampler } from '@trunkline/audio';
import { ProviderError } from '@trunkline/core';
import { MAX_AUDIO_MS, type Request, type RequestOf, type TranscribedSpeech } from '../client/messages.ts';
import type { KnowledgeService, KnowledgeSettings } from '../knowledge/service.ts';
import type { ModelName, ModelOf } from '../models/catalogue.ts';
import { Kokoro } from '../speech/kokoro.ts';
import { MEL_RATE } from '../speech/log-mel-graph.ts';
import { MOONSHINE_RATE } from '../speech/moonshine.ts';
import { Whisper } from '../speech/whisper.ts';
import { Batcher } from './batcher.ts';
import { CapacityEstimator } from './capacity.ts';
import { ModelCache } from './model-cache.ts';
import type { RuntimeSettings } from './model-source.ts';
import { oneStep, paced, Scheduler } from './scheduler.ts';

/** Past these limits, a request is refused at once. Each running chat holds tens of megabytes. */
const MAX_PENDING: Record<Request['type'], number> = {
  load: 1024,
  capacity: 64,
  transcribe: 64,
  turn: 32,
  embed: 1024,
  index: 256,
  search: 1024,
  chat: 16,
  speak: 128,
};
/** Speech uses a token every 250 ms or so; this pace keeps well ahead, yet soon yields to fresh work. */
const TOKEN_PACE_MS = 60;
/** Any of a reply's first tokens may complete a clause that the client at once asks to have spoken. */
const OPENING_TOKENS = 20;
/** Audio is due this long before the caller would miss it. */
const AUDIO_LEAD_MS = 400;

/** Indexing gives way to all work for calls that is due within this time. */
const INDEXING_SLACK_MS = 1000;

export interface Task {
  readonly payload: Uint8Array;
  readonly signal: AbortSignal;
  send(part: Uint8Array): void;
  /**
   * Resolves once the client has read what was sent, so any request that the client made in response has arrived. A
   * slow client is not waited for.
   */
  delivered(): Promise<void>;
}

/** Answers requests from every worker on one thread, each by its deadline. */
export class Engine {
  readonly #modelCache: ModelCache;
  readonly #capacity: CapacityEstimator;
  readonly #scheduler = new Scheduler();
  readonly #batchers = new Map<ModelName, Batcher<string, Float32Array>>();
  readonly #pending = new Map<Request['type'], number>();
  readonly #knowledgeSettings: KnowledgeSettings | undefined;
  #knowledgeService: Promise<KnowledgeService> | undefined;

  constructor(settings: RuntimeSettings) {
    this.#knowledgeSettings = settings.knowledge;
    this.#modelCache = new ModelCache(settings);
    this.#capacity = new CapacityEstimator(this.#modelCache, this.#scheduler);
  }

  async answer(request: Request, task: Task): Promise<unknown> {
    const { type } = request;
    const pending = () => this.#pending.get(type) ?? 0;
    if (pending() >= MAX_PENDING[type]) {
      throw new ProviderError(`The local models are busy: ${MAX_PENDING[type]} ${type} requests are waiting`);
    }
    this.#pending.set(type, pending() + 1);
    try {
      return await this.#dispatch(request, task);
    } finally {
      this.#pending.set(type, pending() - 1);
    }
  }

  #dispatch(request: Request, task: Task): Promise<unknown> {
    switch (request.type) {
      case 'load':
        return this.#capacity.turnCostMs(request.model).then(() => undefined);
      case 'capacity':
        return this.#capacity.calls(request.models, request.fixedLines);
      case 'transcribe':
        return request.onlyIfIdle && !this.#scheduler.idle ? Promise.resolve() : this.#transcribe(request, task);
      case 'turn':
        return this.#judgeTurn(request, task);
      case 'embed':
        return this.#embed(request, task);
      case 'index':
        return this.#knowledge().then((service) => service.index(request.sources));
      case 'search':
        return this.#knowledge().then((service) => service.search(request, task.signal));
      case 'chat':
        return this.#chat(request, task);
      case 'speak':
        return this.#speak(request, task);
    }
  }

  async #transcribe(request: RequestOf<'transcribe'>, { payload, signal }: Task): Promise<string | TranscribedSpeech> {
    const { model, format, language, otherLanguages, expected } = request;
    const now = performance.now();
    const samples = samplesAt(MOONSHINE_RATE, format, payload);
    const recogniser = await this.#modelCache.get(model);
    const run = <Result>(steps: AsyncGenerator<undefined, Result>) =>
      this.#scheduler.run(
        now,
        paced(steps, () => now),
        signal,
      );
    if (!(recogniser instanceof Whisper)) return run(recogniser.transcribe(samples, 0, expected));
    const speech = await run(recogniser.transcribe(samples, [language, ...otherLanguages]));
    return otherLanguages.length > 0 ? speech : speech.text;
  }

  async #judgeTurn({ model, format }: RequestOf<'turn'>, { payload, signal }: Task): Promise<number> {
    const now = performance.now();
    const detector = await this.#modelCache.get(model);
    return this.#scheduler.run(
      now,
      oneStep(() => detector.finished(samplesAt(MEL_RATE, format, payload))),
      signal,
    );
  }

  async #embed({ model, texts }: RequestOf<'embed'>, { signal, send }: Task): Promise<void> {
    for (const { buffer } of await this.#embedBatched(model, texts, signal)) send(new Uint8Array(buffer));
  }

  async #embedBatched(model: ModelOf<'embedding'>, texts: readonly string[], signal: AbortSignal) {
    const encoder = await this.#modelCache.get(model);
    const batcher = this.#batchers.get(model) ?? new Batcher(this.#scheduler, (all: string[]) => encoder.embed(all));
    this.#batchers.set(model, batcher);
    return Promise.all(texts.map((text) => batcher.add(text, signal)));
  }

  async #embedWhenIdle(model: ModelOf<'embedding'>, texts: readonly string[]): Promise<Float32Array[]> {
    const encoder = await this.#modelCache.get(model);
    return this.#scheduler.run(
      performance.now() + INDEXING_SLACK_MS,
      oneStep(() => encoder.embed(texts)),
    );
  }

  #knowledge(): Promise<KnowledgeService> {
    const settings = this.#knowledgeSettings;
    if (!settings) throw new Error('This inference server holds no knowledge. Each node indexes its own');
    const host = { embed: this.#embedBatched.bind(this), embedWhenIdle: this.#embedWhenIdle.bind(this) };
    this.#knowledgeService ??= import('../knowledge/service.ts').then(
      ({ KnowledgeService }) => new KnowledgeService(settings, host),
    );
    return this.#knowledgeService;
  }

  async #chat({ model, messages, maxTokens }: RequestOf<'chat'>, { signal, send, delivered }: Task): Promise<unknown> {
    let dueAt = performance.now();
    const run = (await this.#modelCache.get(model)).reply(messages, maxTokens);
    let sent = 0;
    const steps = paced(run, async (text) => {
      if (text) {
        send(Buffer.from(text));
        // Without this wait, the next token would already be running when the request for the first audio arrives.
        if (++sent <= OPENING_TOKENS && this.#scheduler.uncontended) await delivered();
      }
      dueAt += TOKEN_PACE_MS;
      return dueAt;
    });
    return this.#scheduler.run(dueAt, steps, signal);
  }

  async #speak(request: RequestOf<'speak'>, { signal, send }: Task): Promise<void> {
    const { model, text, language, format, speed, neededInMs } = request;
    const now = performance.now();
    const voice = await this.#modelCache.get(model);
    const resampler = new Resampler(voice.sampleRate, format.sampleRate);
    let aheadMs = neededInMs;
    let beganAt: number | undefined;
    // Time spent counts too, since a voice that cannot keep ahead would otherwise stay first in the queue until it had
    // finished.
    const dueAt = (spentMs = 0) => now + Math.max(0, Math.max(aheadMs, spentMs) - AUDIO_LEAD_MS);
    const speech =
      voice instanceof Kokoro
        ? voice.speak(text, speed, language)
        : voice.speak(text, speed, neededInMs < AUDIO_LEAD_MS);
    const steps = paced(speech, (samples) => {
      beganAt ??= performance.now();
      if (samples) {
        send(encode(format, resampler.push(samples)));
        aheadMs += (samples.length * 1000) / voice.sampleRate;
      }
      return dueAt(performance.now() - beganAt);
    });
    await this.#scheduler.run(dueAt(), steps, signal);
    const tail = resampler.flush();
    if (tail.length > 0) send(encode(format, tail));
  }
}

function samplesAt(rate: number, format: AudioFormat, audio: Uint8Array): Float32Array {
  if (durationMs(format, audio.length) > MAX_AUDIO_MS) {
    throw new RangeError(`A local model takes at most ${MAX_AUDIO_MS / 1000} s of audio at a time`);
  }
  const samples = decode(format, audio);
  return format.sampleRate === rate ? samples : new Resampler(format.sampleRate, rate).push(samples);
}
