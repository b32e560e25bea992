import { type AudioFormat, decode, durationMs, encode, Resampler } from '@trunkline/audio';
import { ProviderError } from '@trunkline/conversation';
import { MAX_AUDIO_MS, type Request, type RequestOf } from '../client/messages.ts';
import { MODELS, type ModelName } from '../models/catalogue.ts';
import { MOONSHINE_RATE } from '../speech/moonshine.ts';
import { Whisper } from '../speech/whisper.ts';
import { MEL_RATE } from '../turn/log-mel-graph.ts';
import { Batcher } from './batcher.ts';
import { type EngineModelName, Library } from './library.ts';
import type { RuntimeSettings } from './model-source.ts';
import { callsHeld, rehearse, timed } from './rehearsal.ts';
import { oneStep, paced, Scheduler } from './scheduler.ts';

/** Past these, a request is refused at once. Each running chat holds tens of megabytes. */
const MAX_PENDING: Record<Request['type'], number> = {
  load: 1024,
  capacity: 64,
  transcribe: 64,
  turn: 32,
  embed: 1024,
  chat: 16,
  speak: 128,
};
/** Speech uses a token every 250 ms or so; this pace keeps well ahead, yet soon yields to fresh work. */
const TOKEN_PACE_MS = 60;
/** Audio is due this long before the caller would miss it. */
const AUDIO_LEAD_MS = 400;
const REHEARSAL_SLACK_MS = 1000;

export interface Task {
  readonly payload: Uint8Array;
  readonly signal: AbortSignal;
  send(part: Uint8Array): void;
}

/** Answers requests from every worker on one thread, each by its deadline. */
export class Engine {
  readonly #library: Library;
  readonly #scheduler = new Scheduler();
  readonly #batchers = new Map<ModelName, Batcher<string, Float32Array>>();
  readonly #turnCostsMs = new Map<ModelName, Promise<number>>();
  readonly #pending = new Map<Request['type'], number>();

  constructor(settings: RuntimeSettings) {
    this.#library = new Library(settings);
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
        return this.#turnCostMs(request.model).then(() => undefined);
      case 'capacity':
        return this.#capacity(request.models);
      case 'transcribe':
        return this.#transcribe(request, task);
      case 'turn':
        return this.#judgeTurn(request, task);
      case 'embed':
        return this.#embed(request, task);
      case 'chat':
        return this.#chat(request, task);
      case 'speak':
        return this.#speak(request, task);
    }
  }

  async #transcribe({ model, format, language }: RequestOf<'transcribe'>, { payload, signal }: Task): Promise<string> {
    const now = performance.now();
    const samples = samplesAt(MOONSHINE_RATE, format, payload);
    const listener = await this.#library.get(model);
    const run = listener instanceof Whisper ? listener.transcribe(samples, language) : listener.transcribe(samples);
    return this.#scheduler.run(
      now,
      paced(run, () => now),
      signal,
    );
  }

  async #judgeTurn({ model, format }: RequestOf<'turn'>, { payload, signal }: Task): Promise<number> {
    const now = performance.now();
    const judge = await this.#library.get(model);
    return this.#scheduler.run(
      now,
      oneStep(() => judge.finished(samplesAt(MEL_RATE, format, payload))),
      signal,
    );
  }

  async #embed({ model, texts }: RequestOf<'embed'>, { signal, send }: Task): Promise<void> {
    const encoder = await this.#library.get(model);
    const batcher = this.#batchers.get(model) ?? new Batcher(this.#scheduler, (all: string[]) => encoder.embed(all));
    this.#batchers.set(model, batcher);
    const vectors = await Promise.all(texts.map((text) => batcher.add(text, signal)));
    for (const { buffer } of vectors) send(new Uint8Array(buffer));
  }

  async #chat({ model, messages, maxTokens }: RequestOf<'chat'>, { signal, send }: Task): Promise<unknown> {
    let dueAt = performance.now();
    const run = (await this.#library.get(model)).reply(messages, maxTokens);
    const steps = paced(run, (text) => {
      if (text) send(Buffer.from(text));
      dueAt += TOKEN_PACE_MS;
      return dueAt;
    });
    return this.#scheduler.run(dueAt, steps, signal);
  }

  async #speak({ model, text, format, speed, neededInMs }: RequestOf<'speak'>, { signal, send }: Task): Promise<void> {
    const now = performance.now();
    const voice = await this.#library.get(model);
    const resampler = new Resampler(voice.sampleRate, format.sampleRate);
    let aheadMs = neededInMs;
    const dueAt = () => now + Math.max(0, aheadMs - AUDIO_LEAD_MS);
    const steps = paced(voice.speak(text, speed), (samples) => {
      if (samples) {
        send(encode(format, resampler.push(samples)));
        aheadMs += (samples.length * 1000) / voice.sampleRate;
      }
      return dueAt();
    });
    await this.#scheduler.run(dueAt(), steps, signal);
    const tail = resampler.flush();
    if (tail.length > 0) send(encode(format, tail));
  }

  /** Counts the costliest model of each stage, as if every turn used it. */
  async #capacity(models: readonly ModelName[]): Promise<number | undefined> {
    let totalMs = 0;
    for (const role of ['stt', 'llm', 'tts']) {
      const costs = models.filter((name) => MODELS[name].role === role).map((name) => this.#turnCostMs(name));
      totalMs += Math.max(0, ...(await Promise.all(costs)));
    }
    return totalMs > 0 ? callsHeld(totalMs) : undefined;
  }

  async #turnCostMs(name: ModelName): Promise<number> {
    if (name === 'silero-vad') return 0;
    await this.#library.get(name);
    const cost = this.#turnCostsMs.get(name) ?? this.#rehearse(name);
    this.#turnCostsMs.set(name, cost);
    return cost;
  }

  async #rehearse(name: EngineModelName): Promise<number> {
    const dueAt = () => performance.now() + REHEARSAL_SLACK_MS;
    return this.#scheduler.run(dueAt(), paced(timed(rehearse(await this.#library.get(name))), dueAt));
  }
}

function samplesAt(rate: number, format: AudioFormat, audio: Uint8Array): Float32Array {
  if (durationMs(format, audio.length) > MAX_AUDIO_MS) {
    throw new RangeError(`A local model takes at most ${MAX_AUDIO_MS / 1000} s of audio at a time`);
  }
  const samples = decode(format, audio);
  return format.sampleRate === rate ? samples : new Resampler(format.sampleRate, rate).push(samples);
}
